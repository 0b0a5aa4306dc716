import {
  getField,
  isStruct,
  logicalType,
  setField,
  type MapSchema,
  type Schema,
  type Struct,
  type StructSchema,
  type Value,
  type ValueMap,
} from '../../data/index.js';
import { decimalFromBase64, fromBase64 } from './base64.js';
import { atScale, integerCheck, nearestFloat } from '../exact-numbers.js';
import type { Place } from '../place.js';

/** Turns parsed JSON into a value of the schema, or throws if it does not fit. */
export type Decoder = (json: Value) => Value;

/** For a JSON format that lays some types out in its own way. Undefined leaves a type to the usual layout. */
export type DecoderDialect = (schema: Schema, place: Place) => Decoder | undefined;

export function buildDecoder(schema: Schema, place: Place, dialect?: DecoderDialect): Decoder {
  const decode = dialect?.(schema, place) ?? presentDecoder(schema, place, dialect);
  return (json) => (json === null ? place.forNull(schema) : decode(json));
}

function presentDecoder(schema: Schema, place: Place, dialect?: DecoderDialect): Decoder {
  const { type } = schema;
  switch (type) {
    case 'boolean':
      return (json) => (typeof json === 'boolean' ? json : place.mismatch('a boolean', json));
    case 'string':
      return (json) => (typeof json === 'string' ? json : place.mismatch('a string', json));
    case 'float32':
    case 'float64':
      return (json) =>
        typeof json === 'string' && /^(NaN|-?Infinity)$/.test(json)
          ? Number(json)
          : nearestFloat(json, type, place);
    case 'bytes':
      return bytesDecoder(schema, place);
    case 'array': {
      const item = buildDecoder(schema.items, place.item, dialect);
      return (json) => (Array.isArray(json) ? json.map(item) : place.mismatch('an array', json));
    }
    case 'map':
      return mapDecoder(schema, place, dialect);
    case 'struct':
      return structDecoder(schema, place, dialect);
    default:
      return integerCheck(type, place);
  }
}

function bytesDecoder(schema: Schema, place: Place): Decoder {
  const logical = logicalType(schema);
  if (logical?.kind !== 'decimal') {
    return (json) =>
      typeof json === 'string'
        ? (fromBase64(json) ?? place.fail('is not base64, which its schema calls for.'))
        : place.mismatch('bytes in base64', json);
  }
  const { scale } = logical;
  return (json) =>
    typeof json === 'string'
      ? (decimalFromBase64(json, scale) ?? place.fail('is a decimal, so it must be base64 or a bare number.'))
      : atScale(json, scale, place);
}

function mapDecoder(schema: MapSchema, place: Place, dialect?: DecoderDialect): Decoder {
  const key = buildDecoder(schema.keys, place.key);
  const item = buildDecoder(schema.values, place.item, dialect);
  if (schema.keys.type === 'string') {
    return (json) =>
      isStruct(json)
        ? new Map(Object.entries(json).map(([name, value]) => [name, item(value)]))
        : place.mismatch('a map, as an object', json);
  }
  return (json) => {
    if (!Array.isArray(json)) return place.mismatch('a map, as an array of [key, value] pairs', json);
    const map: ValueMap = new Map();
    for (const pair of json) {
      if (!Array.isArray(pair) || pair.length !== 2) return place.item.fail('is not a [key, value] pair.');
      map.set(key(pair[0] ?? null), item(pair[1] ?? null));
    }
    return map.size === json.length ? map : place.fail('is a map that has a key twice.');
  };
}

function structDecoder(schema: StructSchema, place: Place, dialect?: DecoderDialect): Decoder {
  const fields = schema.fields.map(({ name, schema }) => ({
    name,
    decode: buildDecoder(schema, place.field(name), dialect),
    // A required field that is left out is not a NULL, so its default replaces nothing.
    whenMissing: schema.optional ? null : (schema.defaultValue ?? null),
  }));
  return (json) => {
    if (!isStruct(json)) return place.mismatch('a struct', json);
    const struct: Struct = {};
    let present = 0;
    for (const { name, decode, whenMissing } of fields) {
      const member = getField(json, name);
      if (member !== undefined) present++;
      setField(struct, name, member === undefined ? (whenMissing ?? decode(null)) : decode(member));
    }
    const names = Object.keys(json);
    return names.length > present ? place.unknownField(names, fields) : struct;
  };
}
