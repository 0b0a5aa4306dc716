import { int64, type PrimitiveType, type Value } from '../../data/index.js';
import { malformed, type BinaryReader } from '../binary/reader.js';
import type { Encoder } from '../binary/structs.js';
import type { BinaryWriter } from '../binary/writer.js';
import { floatCheck, integerCheck } from '../exact-numbers.js';
import type { Place } from '../place.js';
import { HALF_A_CHARACTER } from '../utf8.js';

export interface Scalar {
  readonly wireType: 0 | 1 | 2 | 5;
  /** The Connect type that it is read as. */
  readonly type: PrimitiveType;
  readonly zero: Value;
  readonly read: (input: BinaryReader) => Value;
  readonly encoder: (place: Place) => Encoder;
}

type Integer = number | bigint;

function readSigned(input: BinaryReader, bits: 32 | 64): Integer {
  const value = input.varint();
  if (typeof value === 'bigint') return int64(BigInt.asIntN(bits, value));
  return bits === 32 ? value | 0 : value;
}

export const readInt32 = (input: BinaryReader): number => Number(readSigned(input, 32));

export function writeSigned(out: BinaryWriter, value: Integer): void {
  if (typeof value === 'number' && value >= 0) out.varint(value);
  else out.varint64(BigInt(value));
}

function integer(
  type: 'int32' | 'int64',
  wireType: Scalar['wireType'],
  read: (input: BinaryReader) => Integer,
  write: (out: BinaryWriter, value: Integer) => void,
  unsignedBits?: 32 | 63,
): Scalar {
  const [least, limit] = unsignedBits
    ? [0, 2 ** unsignedBits]
    : type === 'int32'
      ? [-(2 ** 31), 2 ** 31]
      : [-(2 ** 63), 2 ** 63];
  return {
    wireType,
    type,
    zero: 0,
    read(input) {
      const value = read(input);
      return value >= least && value < limit ? value : malformed(`has a number too large for an ${type}`);
    },
    encoder(place) {
      const check = integerCheck(type, place);
      return (out, given) => {
        const value = check(given);
        if (value < least || value >= limit)
          place.fail('is outside the range of its unsigned Protobuf type.');
        write(out, value);
      };
    },
  };
}

function float(type: 'float32' | 'float64', method: 'float' | 'double', wireType: 1 | 5): Scalar {
  return {
    wireType,
    type,
    zero: 0,
    read: (input) => input[method](),
    encoder(place) {
      const check = floatCheck(type, place);
      return (out, value) => out[method](check(value));
    },
  };
}

const varint = (input: BinaryReader): Integer => input.varint();
const zigzag = (input: BinaryReader): Integer => input.zigzag();
const writeZigzag = (out: BinaryWriter, value: Integer): void => out.zigzag(value);
const write32 = (out: BinaryWriter, value: Integer): void => out.fixed32(Number(value));
const write64 = (out: BinaryWriter, value: Integer): void => out.fixed64(value);

export const SCALARS: ReadonlyMap<string, Scalar> = new Map<string, Scalar>([
  ['int32', integer('int32', 0, readInt32, writeSigned)],
  ['sint32', integer('int32', 0, zigzag, writeZigzag)],
  ['sfixed32', integer('int32', 5, (input) => input.buffer.readInt32LE(input.skip(4)), write32)],
  ['uint32', integer('int64', 0, varint, writeSigned, 32)],
  ['fixed32', integer('int64', 5, (input) => input.buffer.readUInt32LE(input.skip(4)), write32, 32)],
  ['int64', integer('int64', 0, (input) => readSigned(input, 64), writeSigned)],
  ['sint64', integer('int64', 0, zigzag, writeZigzag)],
  ['sfixed64', integer('int64', 1, (input) => int64(input.buffer.readBigInt64LE(input.skip(8))), write64)],
  ['uint64', integer('int64', 0, varint, writeSigned, 63)],
  [
    'fixed64',
    integer('int64', 1, (input) => int64(input.buffer.readBigUInt64LE(input.skip(8))), write64, 63),
  ],
  ['float', float('float32', 'float', 5)],
  ['double', float('float64', 'double', 1)],
  [
    'bool',
    {
      wireType: 0,
      type: 'boolean',
      zero: false,
      read: (input) => input.varint() !== 0,
      encoder: (place) => (out, value) =>
        typeof value === 'boolean' ? out.byte(value ? 1 : 0) : place.mismatch('a boolean', value),
    },
  ],
  [
    'string',
    {
      wireType: 2,
      type: 'string',
      zero: '',
      read: (input) => input.text(input.varint()),
      encoder: (place) => (out, value) => {
        if (typeof value !== 'string') return place.mismatch('a string', value);
        if (!out.sizedText(value, 1)) place.fail(HALF_A_CHARACTER);
      },
    },
  ],
  [
    'bytes',
    {
      wireType: 2,
      type: 'bytes',
      zero: Buffer.alloc(0),
      read: (input) => input.bytes(input.varint()),
      encoder: (place) => (out, value) =>
        value instanceof Uint8Array ? out.sizedBytes(value, 1) : place.mismatch('bytes', value),
    },
  ],
]);
