import { logicalType, type Schema, type StructSchema, type Value } from '../../data/index.js';
import { chosenMember, entriesOf, structEncoder, type Encoder, type FieldStep } from '../binary/structs.js';
import type { Place } from '../place.js';
import { misfit, unwritable, type Fit } from '../registry/format.js';
import { listOf } from '../registry/json-members.js';
import { simpleName } from '../registry/names.js';
import { defaultFromAvro } from './defaults.js';
import { avroName } from './from-connect.js';
import { scalarEncoder } from './scalar-encoder.js';
import { connectSchemaOf } from './to-connect.js';
import * as avro from './types.js';

/** The Avro types that hold every value of a Connect type, best first. */
const HOLDERS: Readonly<Record<Schema['type'], readonly avro.AvroType['kind'][]>> = {
  boolean: ['boolean'],
  int8: ['int', 'long', 'double'],
  int16: ['int', 'long', 'double'],
  int32: ['int', 'long', 'double'],
  int64: ['long'],
  float32: ['float', 'double'],
  float64: ['double'],
  string: ['string', 'enum'],
  bytes: ['bytes', 'fixed'],
  array: ['array'],
  map: ['map', 'array'],
  struct: ['record'],
};

export interface Target {
  readonly options: avro.AvroOptions;
  readonly fit: Fit;
}

/** Writes values of a Connect schema as an Avro type. Fields are matched by name, so the type may be any that fits. */
export function buildEncoder(schema: Schema, type: avro.AvroType, place: Place, target: Target): Encoder {
  const nullIndex = type.kind === 'union' ? type.branches.findIndex(({ kind }) => kind === 'null') : -1;
  const writeNull: Encoder =
    nullIndex >= 0
      ? (out) => out.zigzag(nullIndex)
      : type.kind === 'null' || !schema.optional
        ? () => undefined
        : misfit(place, target.fit, 'may be null, which the registered schema does not allow.');
  const write =
    schema.type === 'struct' && schema.name === avro.UNION
      ? unionEncoder(schema, type, place, target, writeNull)
      : branchEncoder(schema, type, place, target);
  return (out, given) => {
    const value = given ?? place.forNull(schema);
    if (value === null) writeNull(out, null);
    else write(out, value);
  };
}

function unionEncoder(
  schema: StructSchema,
  type: avro.AvroType,
  place: Place,
  target: Target,
  writeNull: Encoder,
): Encoder {
  const members = schema.fields.map(({ name, schema }) => ({
    name,
    encode: branchEncoder(schema, type, place.field(name), target),
  }));
  return (out, union) => {
    const chosen = chosenMember(members, union, place);
    if (chosen) chosen[0].encode(out, chosen[1]);
    else if (schema.optional) writeNull(out, null);
    else place.fail('is a union with no member set.');
  };
}

function branchEncoder(schema: Schema, type: avro.AvroType, place: Place, target: Target): Encoder {
  const branches = type.kind === 'union' ? type.branches : [type];
  const holders = HOLDERS[schema.type].flatMap((kind) =>
    branches.filter((branch) => branch.kind === kind && meansTheSame(schema, branch)),
  );
  const name = schema.name
    ?.split('.')
    .map((part) => avroName(part, target.options))
    .join('.');
  const branch =
    holders.find((holder) => 'name' in holder && holder.name === name) ??
    holders.find((holder) => 'name' in holder && simpleName(holder.name) === simpleName(name ?? '')) ??
    holders[0];
  if (!branch) {
    const wanted = branches.map(({ kind, json }) =>
      typeof json.logicalType === 'string' ? json.logicalType : kind,
    );
    const own = logicalType(schema) ? schema.name : schema.type;
    return misfit(place, target.fit, `is ${own}, but the registered schema has ${wanted.join(' or ')}.`);
  }
  const write = valueEncoder(schema, branch, place, target);
  if (type.kind !== 'union') return write;
  const index = branches.indexOf(branch);
  return (out, value) => {
    out.zigzag(index);
    write(out, value);
  };
}

/** Milliseconds written into a field of microseconds would be read as another time. */
function meansTheSame(schema: Schema, type: avro.AvroType): boolean {
  const logical = logicalType(schema);
  if (schema.type === 'map') return type.kind === 'map' || avro.mapEntry(type) !== undefined;
  if (schema.type === 'bytes')
    return (logical?.kind === 'decimal') === (avro.decimalScale(type) !== undefined);
  const theirs = type.json.logicalType;
  if (!logical || typeof theirs !== 'string') return true;
  return (
    theirs.replace(/^local-/, '') === ('unit' in logical ? `${logical.kind}-${logical.unit}` : logical.kind)
  );
}

function valueEncoder(schema: Schema, type: avro.AvroType, place: Place, target: Target): Encoder {
  if (schema.type === 'struct' && type.kind === 'record') return recordEncoder(schema, type, place, target);
  if (schema.type === 'array' && type.kind === 'array')
    return arrayEncoder(buildEncoder(schema.items, type.items, place.item, target), place);
  if (schema.type !== 'map') return scalarEncoder(type, schema.type, place);
  const entry =
    type.kind === 'map' ? { key: avro.parseAvro('string'), value: type.values } : avro.mapEntry(type);
  const keys = type.kind === 'map' ? { ...schema.keys, optional: false } : schema.keys;
  if (!entry) return misfit(place, target.fit, 'is a map, but the registered schema has none.');
  const writeKey = buildEncoder(keys, entry.key, place.key, target);
  const writeItem = buildEncoder(schema.values, entry.value, place.item, target);
  return (out, value) => {
    const map = entriesOf(value, place);
    if (map.size > 0) out.zigzag(map.size);
    for (const [key, item] of map) {
      writeKey(out, key);
      writeItem(out, item);
    }
    out.byte(0);
  };
}

function arrayEncoder(writeItem: Encoder, place: Place): Encoder {
  return (out, items) => {
    if (!Array.isArray(items)) return place.mismatch('an array', items);
    if (items.length > 0) out.zigzag(items.length);
    for (const item of items) writeItem(out, item);
    out.byte(0);
  };
}

function recordEncoder(
  schema: StructSchema,
  type: avro.AvroOf<'record'>,
  place: Place,
  target: Target,
): Encoder {
  const unmatched = new Map<Value, StructSchema['fields'][number]>(
    schema.fields.map((field) => [avroName(field.name, target.options), field]),
  );
  const steps = type.fields.map((theirs): FieldStep => {
    const spelling = [theirs.name, ...(listOf(theirs.json, 'aliases') ?? [])].find((name) =>
      unmatched.has(name),
    );
    const own = unmatched.get(spelling ?? null);
    unmatched.delete(spelling ?? null);
    return own
      ? { name: own.name, encode: buildEncoder(own.schema, theirs.type, place.field(own.name), target) }
      : { encode: defaultEncoder(theirs, place.field(theirs.name), target) };
  });
  for (const { name } of unmatched.values())
    steps.push({ name, encode: unwritable(place.field(name), target.fit) });
  return structEncoder(steps, place);
}

/** For a field that only the Avro type has. */
function defaultEncoder({ type, json }: avro.AvroField, place: Place, target: Target): Encoder {
  const nullIndex = type.kind === 'union' ? type.branches.findIndex(({ kind }) => kind === 'null') : -1;
  if (json.default === null && nullIndex >= 0) return (out) => out.zigzag(nullIndex);
  const schema = connectSchemaOf(type, target.options, place);
  if (json.default === undefined || !schema)
    return misfit(place, target.fit, 'is missing, and the registered schema has no default for it.');
  const value = defaultFromAvro(schema, json.default, place);
  if (value === null) return () => undefined;
  const write = buildEncoder(schema, type, place, target);
  return (out) => write(out, value);
}
