import type { Schema, Value } from '../../data/index.js';
import type { Encoder } from '../binary/structs.js';
import { atScale, floatCheck, integerCheck } from '../exact-numbers.js';
import type { Place } from '../place.js';
import { HALF_A_CHARACTER } from '../utf8.js';
import * as avro from './types.js';

/** Writes a value of the Connect type `own` as an Avro type that holds it. */
export function scalarEncoder(type: avro.AvroType, own: Schema['type'], place: Place): Encoder {
  const scale = avro.decimalScale(type);
  switch (type.kind) {
    case 'boolean':
      return (out, value) =>
        typeof value === 'boolean' ? out.byte(value ? 1 : 0) : place.mismatch('a boolean', value);
    case 'int':
    case 'long': {
      const check = integerCheck(own === 'int8' || own === 'int16' || own === 'int32' ? own : 'int64', place);
      return (out, value) => out.zigzag(check(value));
    }
    case 'float': {
      const check = floatCheck('float32', place);
      return (out, value) => out.float(check(value));
    }
    case 'double': {
      const check = floatCheck('float64', place);
      return (out, value) => out.double(check(value));
    }
    case 'enum': {
      const indexes = new Map<Value, number>(type.symbols.map((symbol, index) => [symbol, index]));
      return (out, value) =>
        out.zigzag(indexes.get(value) ?? place.fail(`is not a symbol of the enum ${type.name}.`));
    }
    case 'fixed':
      return (out, value) => {
        const bytes =
          scale === undefined ? value : signExtended(atScale(value, scale, place).toBytes(), type.size);
        if (!(bytes instanceof Uint8Array)) return place.mismatch('bytes', value);
        if (bytes.length !== type.size)
          return place.fail(`has ${bytes.length} bytes, but its schema calls for ${type.size}.`);
        out.bytes(bytes);
      };
    case 'bytes':
      return scale === undefined
        ? (out, value) =>
            value instanceof Uint8Array ? out.sizedBytes(value, 2) : place.mismatch('bytes', value)
        : (out, value) => out.sizedDecimal(atScale(value, scale, place), 2);
    default:
      return (out, value) => {
        if (typeof value !== 'string') return place.mismatch('a string', value);
        if (!out.sizedText(value, 2)) place.fail(HALF_A_CHARACTER);
      };
  }
}

function signExtended(bytes: Buffer, size: number): Buffer {
  return Buffer.concat([
    Buffer.alloc(Math.max(0, size - bytes.length), bytes.readInt8() < 0 ? 0xff : 0),
    bytes,
  ]);
}
