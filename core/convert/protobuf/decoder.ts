import { isStruct, type Logger, type Struct, type Value } from '../../sdk/index.js';
import { BinaryReader, malformed, MAX_DEPTH } from '../binary/reader.js';
import { structMaker } from '../binary/structs.js';
import type { Place } from '../place.js';
import { simpleName } from '../registry/names.js';
import { logicalMessageOf } from './logical.js';
import * as proto from './messages.js';
import type { ProtobufOptions } from './options.js';
import { readInt32 } from './scalars.js';
import { readsAsNull, unionFieldName, wrappedField } from './to-connect.js';

/** Reads a message to the end of its input, or throws Malformed. */
export type Decoder = (input: BinaryReader, depth: number) => Struct;

/** What has been read for each field, in order. A message is still its bytes, since one may come in several parts. */
interface Gathered {
  readonly values: (Value[] | undefined)[];
  readonly depth: number;
}

const NOTHING = Buffer.alloc(0);

export function buildDecoder(
  top: proto.Message,
  options: ProtobufOptions,
  root: Place,
  log: Logger,
): Decoder {
  const known = new Map<proto.Message, Decoder>();

  function message(type: proto.Message, place: Place): Decoder {
    const found = known.get(type);
    if (found) return found;
    const gather = gatherer(type, options);
    const decode: Decoder = (input, depth) =>
      depth > MAX_DEPTH
        ? malformed(`is nested more than ${MAX_DEPTH} levels deep`)
        : make({ values: gather(input), depth });
    known.set(type, decode);
    const fields = type.fields.map((field, index) => ({
      ...field,
      index,
      read: finisher(field, index, place.field(field.name)),
    }));
    const unions = proto.oneofsOf(type).map((oneof, index) => {
      const members = fields.filter((field) => field.oneof === oneof);
      const makeUnion = structMaker(members);
      const read = (all: Gathered): Value =>
        members.some(({ index }) => all.values[index]) ? makeUnion(all) : null;
      return { name: unionFieldName(oneof, index, options), read };
    });
    const make = structMaker([...unions, ...fields.filter(({ oneof }) => oneof === undefined)]);
    return decode;
  }

  function finisher(field: proto.MessageField, index: number, place: Place): (all: Gathered) => Value {
    const [, mapValue] = proto.mapEntryOf(field) ?? [];
    const finish = valueFinisher(field, place);
    if (proto.isRepeated(field)) {
      return ({ values, depth }) => {
        const items = (values[index] ?? []).map((item) => finish(item, depth));
        if (!mapValue) return items;
        const map = new Map<Value, Value>(
          items.map((pair) => (isStruct(pair) ? [pair.key ?? null, pair.value ?? null] : [null, null])),
        );
        // Only in a `map<>` does a later entry stand for an earlier one.
        if (map.size === items.length || mapValue.isMapValue) return map;
        return place.fail(
          'is read as a map, and has a key twice. Give its message a name that does not end in Entry.',
        );
      };
    }
    const absent = absentValue(field, options);
    const isMessage = field.type.kind === 'message';
    return ({ values, depth }) => {
      const parts = values[index];
      if (!parts && field.label === 'required') malformed(`lacks the required field "${field.name}"`);
      if (!parts) return isMessage && field.isMapValue ? finish(NOTHING, depth) : absent;
      const merged =
        isMessage && parts.length > 1
          ? Buffer.concat(parts.filter((part) => part instanceof Uint8Array))
          : parts.at(-1);
      return finish(merged ?? null, depth);
    };
  }

  function valueFinisher(field: proto.MessageField, place: Place): (raw: Value, depth: number) => Value {
    const { type } = field;
    const narrow = field.params?.get('connect.type');
    const limit = narrow === 'int8' ? 2 ** 7 : narrow === 'int16' ? 2 ** 15 : Infinity;
    const checked = (value: Value): Value =>
      typeof value === 'number' && limit < Infinity && (value < -limit || value >= limit)
        ? malformed(`has a number too large for an ${narrow}`)
        : value;
    if (type.kind !== 'message') return checked;
    const decode = message(type, place);
    const logical = logicalMessageOf(field);
    const isWrapped = options.wrappers && wrappedField(type) !== undefined;
    return (raw, depth) => {
      const struct = decode(new BinaryReader(Buffer.isBuffer(raw) ? raw : NOTHING), depth + 1);
      return logical
        ? logical.fromParts(struct, place, log)
        : isWrapped
          ? checked(struct.value ?? null)
          : struct;
    };
  }

  return message(top, root);
}

function gatherer(
  { fields }: proto.Message,
  options: ProtobufOptions,
): (input: BinaryReader) => Gathered['values'] {
  const byNumber = new Map(
    fields.map((field, index) => [
      field.number,
      {
        index,
        read: rawReader(field.type, options),
        wireType: proto.wireTypeOf(field.type),
        mayBePacked: proto.isRepeated(field) && proto.isPackable(field.type),
        rivals: fields.flatMap((other, at) =>
          other !== field && other.oneof && other.oneof === field.oneof ? at : [],
        ),
      },
    ]),
  );
  return (input) => {
    const values = new Array<Value[] | undefined>(fields.length);
    while (input.left > 0) {
      const tag = Number(input.varint());
      const number = Math.floor(tag / 8);
      const field =
        byNumber.get(number) ??
        malformed(`has a field ${number} that the schema lacks, and that would be lost`);
      const list = (values[field.index] ??= []);
      for (const rival of field.rivals) values[rival] = undefined;
      if (tag % 8 === field.wireType) {
        list.push(field.read(input));
      } else if (tag % 8 === proto.LENGTH_DELIMITED && field.mayBePacked) {
        for (const packed = new BinaryReader(input.bytes(input.varint())); packed.left > 0;)
          list.push(field.read(packed));
      } else {
        malformed(`has another type in field ${number}`);
      }
    }
    return values;
  };
}

function rawReader(type: proto.FieldType, { enumNumbers }: ProtobufOptions): (input: BinaryReader) => Value {
  if (type.kind === 'scalar') return type.scalar.read;
  if (type.kind === 'message') return (input) => input.bytes(input.varint());
  if (enumNumbers) return readInt32;
  const symbols = new Map([...type.numbers].reverse().map(([symbol, number]) => [number, symbol]));
  return (input) => {
    const number = readInt32(input);
    return symbols.get(number) ?? `UNKNOWN_ENUM_VALUE_${simpleName(type.fullName)}_${number}`;
  };
}

function absentValue(field: proto.MessageField, options: ProtobufOptions): Value {
  const { type, declaredDefault } = field;
  if (type.kind === 'message' || readsAsNull(field, options)) return null;
  if (type.kind === 'scalar') {
    const isBytes = type.name === 'bytes' && typeof declaredDefault === 'string';
    return isBytes ? Buffer.from(declaredDefault, 'latin1') : (declaredDefault ?? type.scalar.zero);
  }
  const [first = ''] = type.numbers.keys();
  const symbol = typeof declaredDefault === 'string' ? declaredDefault : first;
  return options.enumNumbers ? (type.numbers.get(symbol) ?? 0) : symbol;
}
