import { logicalType, type Logger, type Schema, type StructSchema, type Value } from '../../sdk/index.js';
import { chosenMember, entriesOf, structEncoder, type Encoder, type FieldStep } from '../binary/structs.js';
import { integerCheck } from '../exact-numbers.js';
import type { Place } from '../place.js';
import { misfit, refusal, unwritable, type Fit } from '../registry/format.js';
import { isUnion } from './from-connect.js';
import { logicalMessageOf } from './logical.js';
import * as proto from './messages.js';
import { protoName, type ProtobufOptions } from './options.js';
import { writeSigned } from './scalars.js';
import { wrappedField } from './to-connect.js';

/** The Connect types that each holds without loss. An integer is also checked against the field's range. */
const HOLDS: Readonly<Record<string, readonly string[]>> = {
  int32: ['int8', 'int16', 'int32'],
  int64: ['int8', 'int16', 'int32', 'int64'],
  float64: ['float32', 'float64'],
};

export interface Target {
  readonly options: ProtobufOptions;
  readonly fit: Fit;
  readonly log: Logger;
}

/** Writes the fields of a message, with no length. They are matched by name, so the message may be any that fits. */
export function bodyEncoder(schema: Schema, message: proto.Message, place: Place, target: Target): Encoder {
  if (schema.type === 'struct') return structBody(schema, message, place, target);
  const wrapped = wrappedField(message);
  return wrapped
    ? fieldEncoder({ ...schema, optional: false }, wrapped, place, target)
    : misfit(
        place,
        target.fit,
        `is ${schema.type}, but the registered schema has the message ${message.fullName}.`,
      );
}

function structBody(schema: StructSchema, message: proto.Message, place: Place, target: Target): Encoder {
  const unmatched = new Map(message.fields.map((field) => [field.name, field]));
  const step = (name: string, part: Schema, at: Place): FieldStep & { name: string; number: number } => {
    const field = unmatched.get(protoName(name, target.options));
    unmatched.delete(field?.name ?? '');
    const encode = field ? fieldEncoder(part, field, at, target) : unwritable(at, target.fit);
    return { name, number: field?.number ?? 0, encode };
  };
  const steps = schema.fields.map(({ name, schema: part }) => {
    const at = place.field(name);
    if (!isUnion(part)) return step(name, part, at);
    const members = part.fields.map((member) => step(member.name, member.schema, at.field(member.name)));
    const encode: Encoder = (out, union) => {
      const chosen = union === null ? undefined : chosenMember(members, union, at);
      chosen?.[0].encode(out, chosen[1]);
    };
    return { name, number: members[0]?.number ?? 0, encode };
  });
  const lacking = [...unmatched.values()].find(({ label }) => label === 'required');
  if (lacking)
    return misfit(
      place.field(lacking.name),
      target.fit,
      'is missing, but the registered schema requires it.',
    );
  return structEncoder(
    steps.sort((a, b) => a.number - b.number),
    place,
  );
}

function fieldEncoder(schema: Schema, field: proto.MessageField, place: Place, target: Target): Encoder {
  const write = proto.isRepeated(field)
    ? listEncoder(schema, field, place, target)
    : singleEncoder(schema, field, place, target);
  const writeNull = nullEncoder(field, place, target);
  return (out, given) => {
    const value = given ?? place.forNull(schema);
    if (value === null) writeNull();
    else write(out, value);
  };
}

/** A null is written by leaving its field out, which not every field can tell from a zero. */
function nullEncoder(field: proto.MessageField, place: Place, { fit, log }: Target): () => void {
  if (field.label === 'required')
    return refusal(place, fit, 'is null, but the registered schema requires it.');
  const isList = proto.isRepeated(field);
  if (!isList && (field.label !== 'plain' || (field.type.kind === 'message' && !field.isMapValue)))
    return () => undefined;
  const cure = fit.chosenBy
    ? 'mark the field "optional" in the registered schema'
    : `set ${place.setting('optional.for.nullables')}=true`;
  const notice = isList
    ? `${place.subject} is null, and Protobuf has no null list or map: it will be read as empty. To keep such nulls, use AvroConverter.`
    : `${place.subject} is null, and will be read as zero, false or empty. To keep nulls, ${cure}.`;
  const cause = place.setting(isList ? 'null list' : 'null');
  return () => log.warnOnce(cause, notice);
}

function singleEncoder(schema: Schema, field: proto.MessageField, place: Place, target: Target): Encoder {
  const { type } = field;
  const tag = field.number * 8 + proto.wireTypeOf(type);
  const write = valueEncoder(schema, field, place, target);
  const isZero = field.label === 'plain' ? zeroTest(type) : () => false;
  return (out, value) => {
    if (isZero(value)) return;
    out.varint(tag);
    write(out, value);
  };
}

/** Java leaves zeros out, and a key's bytes choose its partition. */
function zeroTest(type: proto.FieldType): (value: Value) => boolean {
  if (type.kind === 'message') return () => false;
  if (type.kind === 'enum')
    return (value) => (typeof value === 'string' ? type.numbers.get(value) : value) === 0;
  const { zero } = type.scalar;
  return type.name === 'bytes'
    ? (value) => value instanceof Uint8Array && value.length === 0
    : (value) => Object.is(value, zero);
}

function listEncoder(schema: Schema, field: proto.MessageField, place: Place, target: Target): Encoder {
  const isPacked = field.label === 'packed';
  const tag = field.number * 8 + (isPacked ? proto.LENGTH_DELIMITED : proto.wireTypeOf(field.type));
  const entry = proto.mapEntryOf(field);
  if (schema.type === 'map' && entry) {
    const writeKey = fieldEncoder(schema.keys, entry[0], place.key, target);
    const writeItem = fieldEncoder(schema.values, entry[1], place.item, target);
    return (out, map) => {
      for (const [key, item] of entriesOf(map, place)) {
        out.varint(tag);
        const mark = out.open();
        writeKey(out, key);
        writeItem(out, item);
        out.close(mark);
      }
    };
  }
  if (schema.type !== 'array')
    return misfit(place, target.fit, `is ${schema.type}, but the registered schema has a list.`);
  const write = valueEncoder(schema.items, field, place.item, target);
  return (out, items) => {
    if (!Array.isArray(items)) return place.mismatch('an array', items);
    if (items.length === 0) return;
    if (isPacked) out.varint(tag);
    const mark = isPacked ? out.open() : 0;
    for (const item of items) {
      if (!isPacked) out.varint(tag);
      write(out, item ?? place.item.fail('is null, which a Protobuf list cannot hold. Use AvroConverter.'));
    }
    if (isPacked) out.close(mark);
  };
}

function valueEncoder(schema: Schema, field: proto.MessageField, place: Place, target: Target): Encoder {
  const { type } = field;
  const own = logicalType(schema);
  const wrong = (theirs: string): Encoder =>
    misfit(
      place,
      target.fit,
      `is ${own ? schema.name : schema.type}, but the registered schema has ${theirs}.`,
    );
  if (type.kind === 'scalar') {
    const fits =
      (HOLDS[type.scalar.type] ?? [type.scalar.type]).includes(schema.type) && own?.kind !== 'decimal';
    if (!fits) return wrong(type.name);
    const write = type.scalar.encoder(place);
    if (schema.type !== 'int8' && schema.type !== 'int16') return write;
    const check = integerCheck(schema.type, place);
    return (out, value) => write(out, check(value));
  }
  if (type.kind === 'enum') {
    const check = integerCheck('int32', place);
    if (schema.type === 'int32') return (out, value) => writeSigned(out, check(value));
    if (schema.type !== 'string') return wrong(type.fullName);
    const numbers = new Map<Value, number>(type.numbers);
    return (out, value) =>
      writeSigned(out, numbers.get(value) ?? place.fail(`is not a symbol of the enum ${type.fullName}.`));
  }
  const logical = schema.type === 'struct' ? undefined : logicalMessageOf(field);
  const theirs = logical && logicalType(logical.schema);
  if (theirs && (own?.kind !== theirs.kind || ('unit' in own && own.unit !== 'millis')))
    return wrong(type.fullName);
  const write = bodyEncoder(logical ? partsSchema(type) : schema, type, place, target);
  const traits = own?.kind === 'decimal' ? own : {};
  return (out, value) => {
    const mark = out.open();
    write(out, logical ? logical.toParts(value, traits, place) : value);
    out.close(mark);
  };
}

function partsSchema({ fields }: proto.Message): Schema {
  return {
    type: 'struct',
    fields: fields.flatMap(({ name, type }) =>
      type.kind === 'scalar' ? { name, schema: { type: type.scalar.type } } : [],
    ),
  };
}
