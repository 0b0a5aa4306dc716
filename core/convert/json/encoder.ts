import {
  decimalToText,
  doubleToText,
  floatToText,
  getField,
  isStruct,
  logicalType,
  toBase64,
  type MapSchema,
  type Schema,
  type StructSchema,
  type Value,
} from '../../data/index.js';
import { decimalToBase64 } from './base64.js';
import { atScale, integerCheck, nearestFloat } from './numbers.js';
import type { Place } from './place.js';
import { quote } from './strings.js';

/** Gives a value's JSON, or throws if the value does not fit the schema. */
export type Encoder = (value: Value) => string;

export function buildEncoder(schema: Schema, place: Place): Encoder {
  const encode = presentEncoder(schema, place);
  return (given) => {
    const value = given ?? place.forNull(schema);
    return value === null ? 'null' : encode(value);
  };
}

function presentEncoder(schema: Schema, place: Place): Encoder {
  switch (schema.type) {
    case 'boolean':
      return (value) => (typeof value === 'boolean' ? String(value) : place.mismatch('a boolean', value));
    case 'string':
      return (value) => (typeof value === 'string' ? quote(value, place) : place.mismatch('a string', value));
    case 'float32':
    case 'float64':
      return floatEncoder(schema.type, place);
    case 'bytes':
      return bytesEncoder(schema, place);
    case 'array': {
      const item = buildEncoder(schema.items, place.item);
      return (value) =>
        Array.isArray(value) ? `[${value.map(item).join(',')}]` : place.mismatch('an array', value);
    }
    case 'map':
      return mapEncoder(schema, place);
    case 'struct':
      return structEncoder(schema, place);
    default: {
      const check = integerCheck(schema.type, place);
      return (value) => `${check(value)}`;
    }
  }
}

function floatEncoder(type: 'float32' | 'float64', place: Place): Encoder {
  const print = type === 'float32' ? floatToText : doubleToText;
  return (value) => {
    const nearest = nearestFloat(value, type, place);
    if (typeof value !== 'number') return place.fail(`is an exact number that ${type} would round.`);
    return Number.isFinite(nearest) ? print(value) : `"${value}"`;
  };
}

function bytesEncoder(schema: Schema, place: Place): Encoder {
  const logical = logicalType(schema);
  if (logical?.kind !== 'decimal') {
    return (value) => (value instanceof Uint8Array ? `"${toBase64(value)}"` : place.mismatch('bytes', value));
  }
  const { scale } = logical;
  if (!Number.isInteger(scale)) return place.fail('is a decimal whose schema has no "scale" parameter.');
  return place.rules.numericDecimals
    ? (value) => decimalToText(atScale(value, scale, place))
    : (value) => `"${decimalToBase64(atScale(value, scale, place))}"`;
}

function mapEncoder(schema: MapSchema, place: Place): Encoder {
  const asObject = schema.keys.type === 'string';
  // The name of a JSON member cannot be null.
  const key = buildEncoder(asObject ? { ...schema.keys, optional: false } : schema.keys, place.key);
  const item = buildEncoder(schema.values, place.item);
  return (value) => {
    if (!(value instanceof Map) && !isStruct(value)) return place.mismatch('a map', value);
    const entries = value instanceof Map ? [...value] : Object.entries(value);
    return asObject
      ? `{${entries.map(([k, v]) => `${key(k)}:${item(v)}`).join(',')}}`
      : `[${entries.map(([k, v]) => `[${key(k)},${item(v)}]`).join(',')}]`;
  };
}

function structEncoder(schema: StructSchema, place: Place): Encoder {
  const fields = schema.fields.map(({ name, schema }, index) => ({
    name,
    inherited: name in Object.prototype,
    // Joined, because a concatenation would be a tree of pieces to walk again for every record.
    label: [index === 0 ? '{' : ',', quote(name, place), ':'].join(''),
    encode: buildEncoder(schema, place.field(name)),
  }));
  return (struct) => {
    if (!isStruct(struct)) return place.mismatch('a struct', struct);
    let json = fields.length === 0 ? '{' : '';
    let present = 0;
    for (const { name, inherited, label, encode } of fields) {
      const value = inherited ? getField(struct, name) : struct[name];
      if (value !== undefined) present++;
      json += label + encode(value ?? null);
    }
    const names = Object.keys(struct);
    return names.length > present ? place.unknownField(names, fields) : `${json}}`;
  };
}
