import {
  isoType,
  type IsoType,
  isStruct,
  isVariableScaleDecimal,
  logicalType,
  type MapSchema,
  type PrimitiveType,
  type Schema,
  type Struct,
  type Value,
} from '../../core/sdk/index.js';
import { dig } from './reply.js';

/** The text may be "infinity", which is no reason to lose the document. */
const ISO_TEXT: Readonly<Record<IsoType['kind'], Struct>> = {
  timestamp: { type: 'date', ignore_malformed: true },
  date: { type: 'date', format: 'strict_date_optional_time||uuuu-MM-ddXXX', ignore_malformed: true },
  time: { type: 'date', format: 'strict_time||strict_time_no_millis', ignore_malformed: true },
};

const PRIMITIVES: Readonly<Record<PrimitiveType, Struct>> = {
  int8: { type: 'byte' },
  int16: { type: 'short' },
  int32: { type: 'integer' },
  int64: { type: 'long' },
  float32: { type: 'float' },
  float64: { type: 'double' },
  boolean: { type: 'boolean' },
  string: { type: 'text', fields: { keyword: { type: 'keyword', ignore_above: 256 } } },
  bytes: { type: 'binary' },
};

export function isCompact(schema: MapSchema, compactMaps: boolean): boolean {
  return compactMaps && schema.keys.type === 'string';
}

/**
 * A default never becomes `null_value`: a search for that value would find the NULLs. A database's row may hold
 * NaN, an infinity or a number past any double; with `isRow` such a value is stored, though no search finds it.
 */
export function mappingOf(schema: Schema, compactMaps: boolean, isRow = false): Struct {
  const logical = logicalType(schema);
  const isDecimal = logical?.kind === 'decimal' || isVariableScaleDecimal(schema);
  if (isDecimal || schema.type === 'float32' || schema.type === 'float64') {
    const mapping = PRIMITIVES[schema.type === 'float32' ? 'float32' : 'float64'];
    return isRow ? { ...mapping, ignore_malformed: true } : mapping;
  }
  if (logical?.kind === 'date' || logical?.kind === 'timestamp') return { type: 'date' };
  // In the default order of formats, 2000 ms after midnight is read as the year 2000.
  if (logical?.unit === 'millis') return { type: 'date', format: 'epoch_millis||strict_date_optional_time' };
  const iso = isoType(schema);
  if (iso) return ISO_TEXT[iso.kind];

  const of = (inner: Schema): Struct => mappingOf(inner, compactMaps, isRow);
  switch (schema.type) {
    case 'array':
      return of(schema.items);
    case 'map':
      if (isCompact(schema, compactMaps)) return { type: 'object' };
      return { properties: { key: of(schema.keys), value: of(schema.values) } };
    case 'struct':
      return { properties: Object.fromEntries(schema.fields.map((field) => [field.name, of(field.schema)])) };
    default:
      return PRIMITIVES[schema.type];
  }
}

/** The properties of `wanted` that `existing` lacks, or undefined if none. A mapped field is left as it is. */
export function missingProperties(wanted: Value, existing: Value | undefined): Struct | undefined {
  const properties = dig(wanted, 'properties');
  if (!isStruct(properties)) return undefined;
  const missing = Object.entries(properties).flatMap(([name, mapping]): [string, Value][] => {
    const present = fieldMapping(existing, name);
    if (present === undefined) return [[name, mapping]];
    const inner = (dig(present, 'type') ?? 'object') === 'object' && missingProperties(mapping, present);
    return inner ? [[name, { properties: inner }]] : [];
  });
  return missing.length > 0 ? Object.fromEntries(missing) : undefined;
}

/** The server stores a field named `a.b` as `b` within `a`. */
export function fieldMapping(parent: Value | undefined, name: string): Value | undefined {
  return dig(parent, ...name.split('.').flatMap((part) => ['properties', part]));
}
