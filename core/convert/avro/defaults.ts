import { Decimal, getField, isStruct, logicalType, type Schema, type Value } from '../../data/index.js';
import { entriesOf } from '../binary/structs.js';
import { atScale, integerCheck, nearestFloat } from '../exact-numbers.js';
import type { Place } from '../place.js';
import { UNION } from './types.js';

// Default values as Avro spells them in JSON: bytes are text with a character for each byte.

export function defaultToAvro(
  schema: Schema,
  value: Value,
  place: Place,
  rename: (name: string) => string,
): Value {
  const inner = (part: Schema, item: Value): Value => defaultToAvro(part, item, place, rename);
  if (value === null) return null;
  const logical = logicalType(schema);
  if (logical?.kind === 'decimal') return atScale(value, logical.scale, place).toBytes().toString('latin1');
  if (value instanceof Uint8Array) return Buffer.from(value).toString('latin1');
  if (schema.type === 'array' && Array.isArray(value)) return value.map((item) => inner(schema.items, item));
  if (schema.type === 'map') {
    const pairs = [...entriesOf(value, place)].map(([key, item]): [Value, Value] => [
      inner(schema.keys, key),
      inner(schema.values, item),
    ]);
    return schema.keys.type === 'string' && !schema.keys.optional ? new Map(pairs) : pairs;
  }
  if (schema.type !== 'struct' || !isStruct(value)) return value;
  const members = schema.fields.map(({ name, schema }): [Value, Value] => [
    rename(name),
    inner(schema, getField(value, name) ?? null),
  ]);
  return schema.name === UNION ? (members[0]?.[1] ?? null) : new Map(members);
}

/** Whether null is the first branch of an optional schema's union. */
export function isNullFirst({ type, defaultValue = null }: Schema): boolean {
  return type === 'struct' || defaultValue === null;
}

/** Avro takes a default only from the first branch of each union, and only in what JSON can spell. */
export function isValidDefault(schema: Schema, value: Value): boolean {
  if (schema.optional && isNullFirst(schema)) return value === null;
  if (value === null) return false;
  switch (schema.type) {
    case 'array':
      return Array.isArray(value) && value.every((item) => isValidDefault(schema.items, item));
    case 'map': {
      const items = value instanceof Map ? [...value.values()] : isStruct(value) ? Object.values(value) : [];
      const isObject = schema.keys.type === 'string' && !schema.keys.optional;
      return isObject && items.every((item) => isValidDefault(schema.values, item));
    }
    case 'struct': {
      const fields = schema.name === UNION ? schema.fields.slice(0, 1) : schema.fields;
      return fields.every(({ name, schema: part }) =>
        isValidDefault(
          schema.name === UNION ? { ...part, optional: false } : part,
          (isStruct(value) ? getField(value, name) : null) ?? null,
        ),
      );
    }
    default:
      return typeof value !== 'number' || Number.isFinite(value);
  }
}

/** Throws a BadRecordError for JSON that is not a value of the schema. */
export function defaultFromAvro(schema: Schema, json: Value, place: Place): Value {
  const inner = (part: Schema, item: Value | undefined): Value =>
    item === undefined ? (part.defaultValue ?? inner(part, null)) : defaultFromAvro(part, item, place);
  const wrong = (): never => place.mismatch(schema.type, json);
  if (json === null) return schema.optional ? null : wrong();
  switch (schema.type) {
    case 'boolean':
    case 'string':
      return typeof json === schema.type ? json : wrong();
    case 'float32':
    case 'float64':
      return typeof json === 'string' ? Number(json) : nearestFloat(json, schema.type, place);
    case 'bytes': {
      const bytes = typeof json === 'string' ? Buffer.from(json, 'latin1') : wrong();
      const logical = logicalType(schema);
      if (logical?.kind !== 'decimal') return bytes;
      return bytes.length > 0 && bytes.length < 1000 ? Decimal.fromBytes(bytes, logical.scale) : wrong();
    }
    case 'array':
      return Array.isArray(json) ? json.map((item) => inner(schema.items, item)) : wrong();
    case 'map': {
      const pairs = Array.isArray(json) ? json : isStruct(json) ? Object.entries(json) : wrong();
      return new Map(
        pairs.map((pair) => {
          const [key, item] = Array.isArray(pair) ? pair : isStruct(pair) ? [pair.key, pair.value] : wrong();
          return [inner(schema.keys, key), inner(schema.values, item)];
        }),
      );
    }
    case 'struct':
      return Object.fromEntries(
        schema.fields.map(({ name, schema: part }, index) => {
          if (schema.name === UNION) return [name, index === 0 ? inner(part, json) : null];
          return [name, inner(part, isStruct(json) ? getField(json, name) : wrong())];
        }),
      );
    default:
      return integerCheck(schema.type, place)(json);
  }
}
