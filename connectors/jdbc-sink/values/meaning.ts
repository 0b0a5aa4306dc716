import {
  Decimal,
  isoType,
  isVariableScaleDecimal,
  logicalType,
  type PrimitiveType,
  type Schema,
  type TimeUnit,
  type Value,
} from '../../../core/sdk/index.js';

export type PlainKind =
  | PrimitiveType
  | 'date'
  | 'zonedTime'
  | 'zonedTimestamp'
  | 'duration'
  | 'interval'
  | 'year'
  | 'json'
  | 'uuid'
  | 'xml'
  | 'ltree'
  | 'point'
  | 'geometry'
  | 'geography';

/** What a field's values stand for, which decides the type of a new column and how they are read. */
export type Meaning =
  | { readonly kind: PlainKind }
  | { readonly kind: 'decimal'; readonly scale?: number; readonly precision?: number }
  /** Connect's timestamp is an instant. Debezium's, and a time of day, are the reading of a clock in no zone. */
  | { readonly kind: 'time' | 'timestamp'; readonly unit: TimeUnit; readonly isInstant: boolean }
  | { readonly kind: 'bits'; readonly length: number }
  | { readonly kind: 'array'; readonly items: Meaning };

const NAMED = new Map<string | undefined, readonly [Schema['type'], PlainKind]>([
  ['io.debezium.time.MicroDuration', ['int64', 'duration']],
  ['io.debezium.time.Interval', ['string', 'interval']],
  ['io.debezium.time.Year', ['int32', 'year']],
  ['io.debezium.data.Json', ['string', 'json']],
  ['io.debezium.data.Uuid', ['string', 'uuid']],
  ['io.debezium.data.Xml', ['string', 'xml']],
  ['io.debezium.data.Ltree', ['string', 'ltree']],
  ['io.debezium.data.geometry.Point', ['struct', 'point']],
  ['io.debezium.data.geometry.Geometry', ['struct', 'geometry']],
  ['io.debezium.data.geometry.Geography', ['struct', 'geography']],
]);

export function meaningOf(schema: Schema): Meaning {
  const logical = logicalType(schema);
  if (logical?.kind === 'time' || logical?.kind === 'timestamp')
    return {
      ...logical,
      isInstant: logical.kind === 'timestamp' && !schema.name?.startsWith('io.debezium.'),
    };
  if (logical) return logical;
  const iso = isoType(schema);
  if (iso?.kind === 'date') return { kind: 'date' };
  if (iso?.zoned) return { kind: iso.kind === 'time' ? 'zonedTime' : 'zonedTimestamp' };
  if (iso) return { kind: iso.kind, unit: 'micros', isInstant: false };
  if (isVariableScaleDecimal(schema)) return { kind: 'decimal' };
  if (schema.type === 'bytes' && schema.name === 'io.debezium.data.Bits')
    return { kind: 'bits', length: Number(schema.parameters?.length) || Infinity };
  const [type, kind] = NAMED.get(schema.name) ?? [];
  if (kind && type === schema.type) return { kind };
  if (schema.type === 'array') return { kind: 'array', items: meaningOf(schema.items) };
  return { kind: schema.type === 'struct' || schema.type === 'map' ? 'json' : schema.type };
}

/** The meaning that holds all these values, which have no schema. Undefined where all are null. */
export function inferMeaning(values: readonly Value[]): Meaning | undefined {
  const kinds = new Set(values.filter((value) => value !== null).map(kindOf));
  if (kinds.size === 0) return undefined;
  const only = (...allowed: string[]): boolean => [...kinds].every((kind) => allowed.includes(kind));
  if (only('safe', 'int64')) return { kind: 'int64' };
  if (only('safe', 'float64')) return { kind: 'float64' };
  if (only('safe', 'int64', 'float64', 'decimal')) return { kind: 'decimal' };
  return { kind: (['boolean', 'bytes', 'json'] as const).find((kind) => only(kind)) ?? 'string' };
}

function kindOf(value: Value): string {
  if (typeof value === 'number') return Number.isSafeInteger(value) ? 'safe' : 'float64';
  if (typeof value === 'bigint') return BigInt.asIntN(64, value) === value ? 'int64' : 'decimal';
  if (typeof value !== 'object') return typeof value;
  return value instanceof Decimal ? 'decimal' : value instanceof Uint8Array ? 'bytes' : 'json';
}
