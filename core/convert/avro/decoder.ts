import type { Value, ValueMap } from '../../data/index.js';
import { BinaryReader, malformed, MAX_DEPTH } from '../binary/reader.js';
import { structMaker } from '../binary/structs.js';
import * as avro from './types.js';

/** Nulls and empty records take no bytes, so their count is not bounded by the record's size. */
const MAX_EMPTY_ITEMS = 65_536;
const MAX_EMPTY_FIELDS = 2 ** 20;
/** A byte counts once for each record that it is within. */
const MAX_FIELDS_PER_BYTE = 16;

export class AvroInput extends BinaryReader {
  depth = 0;
  itemsLeft = this.left + MAX_EMPTY_ITEMS;
  fieldsLeft = this.left * MAX_FIELDS_PER_BYTE + MAX_EMPTY_FIELDS;
}

/** Reads one value of Connect's form, or throws Malformed. */
export type Decoder = (input: AvroInput) => Value;

export function buildDecoder(type: avro.AvroType, options: avro.AvroOptions): Decoder {
  const records = new Map<avro.AvroType, Decoder>();

  function build(type: avro.AvroType): Decoder {
    const scale = avro.decimalScale(type);
    switch (type.kind) {
      case 'null':
        return () => null;
      case 'boolean':
        return (input) => {
          const byte = input.byte();
          return byte <= 1 ? byte === 1 : malformed('has a boolean that is neither 0 nor 1');
        };
      case 'int':
        return intDecoder(type.json['connect.type']);
      case 'long':
        return (input) => input.zigzag();
      case 'float':
        return (input) => input.float();
      case 'double':
        return (input) => input.double();
      case 'string':
        return (input) => input.text(input.zigzag());
      case 'bytes':
        return scale === undefined
          ? (input) => input.bytes(input.zigzag())
          : (input) => input.decimal(input.zigzag(), scale);
      case 'fixed':
        return scale === undefined
          ? (input) => input.bytes(type.size)
          : (input) => input.decimal(type.size, scale);
      case 'enum':
        return (input) =>
          type.symbols[Number(input.zigzag())] ?? malformed('has a symbol that its enum lacks');
      case 'array': {
        const entry = avro.mapEntry(type);
        return entry ? mapDecoder(build(entry.key), build(entry.value)) : arrayDecoder(build(type.items));
      }
      case 'map':
        return mapDecoder((input) => input.text(input.zigzag()), build(type.values));
      case 'union':
        return union(type);
      case 'record':
        return records.get(type) ?? record(type);
    }
  }

  function union(type: avro.AvroOf<'union'>): Decoder {
    const present = type.branches.filter(({ kind }) => kind !== 'null');
    const asMember = (chosen: avro.AvroType): Decoder => {
      const read = build(chosen);
      const name = avro.memberName(chosen, options);
      return (input) => ({ ...empty, [name]: read(input) });
    };
    const empty = Object.fromEntries(present.map((branch) => [avro.memberName(branch, options), null]));
    const isPlain = avro.soleBranch(type, options) !== undefined;
    const decoders = type.branches.map((branch) =>
      isPlain || branch.kind === 'null' ? build(branch) : asMember(branch),
    );
    return (input) =>
      (decoders[Number(input.zigzag())] ?? malformed('has a branch that its union lacks'))(input);
  }

  function record(type: avro.AvroOf<'record'>): Decoder {
    const { length } = type.fields;
    const decode: Decoder = (input) => {
      if ((input.fieldsLeft -= length) < 0) malformed('claims more fields than its bytes can hold');
      if (++input.depth > MAX_DEPTH) malformed(`is nested more than ${MAX_DEPTH} levels deep`);
      const struct = make(input);
      input.depth--;
      return struct;
    };
    records.set(type, decode);
    const make = structMaker(type.fields.map(({ name, type }) => ({ name, read: build(type) })));
    return decode;
  }

  return build(type);
}

function intDecoder(narrow: Value | undefined): Decoder {
  const bits = narrow === 'int8' ? 8 : narrow === 'int16' ? 16 : 32;
  const limit = 2 ** (bits - 1);
  return (input) => {
    const value = input.zigzag();
    return value >= -limit && value < limit ? value : malformed(`has a number too large for an int${bits}`);
  };
}

/** The count of items in the next block of an array or map. */
function blockSize(input: AvroInput): number {
  const count = Number(input.zigzag());
  // A negative count is followed by the block's size in bytes.
  if (count < 0) input.zigzag();
  if ((input.itemsLeft -= Math.abs(count)) < 0) malformed('claims more items than its bytes can hold');
  return Math.abs(count);
}

function arrayDecoder(item: Decoder): Decoder {
  return (input) => {
    const items: Value[] = [];
    for (let count; (count = blockSize(input)) > 0;) while (count-- > 0) items.push(item(input));
    return items;
  };
}

function mapDecoder(key: Decoder, item: Decoder): Decoder {
  return (input) => {
    const map: ValueMap = new Map();
    for (let count; (count = blockSize(input)) > 0;) {
      const size = map.size + count;
      while (count-- > 0) map.set(key(input), item(input));
      if (map.size < size) malformed('has a map with a key twice');
    }
    return map;
  };
}
