import { Decimal } from './decimal.js';
import type { PrimitiveSchema, Schema, SchemaTraits } from './schema.js';
import { getField, isStruct, type Value } from './value.js';

export * from './logical-text.js';

const DECIMAL = 'org.apache.kafka.connect.data.Decimal';
const DATE = 'org.apache.kafka.connect.data.Date';
const TIME = 'org.apache.kafka.connect.data.Time';
const TIMESTAMP = 'org.apache.kafka.connect.data.Timestamp';
const MICRO_TIME = 'io.debezium.time.MicroTime';
const MICRO_TIMESTAMP = 'io.debezium.time.MicroTimestamp';
const PRECISION = 'connect.decimal.precision';

export type TimeUnit = 'millis' | 'micros' | 'nanos';

/** What a named schema means. Dates count days, and timestamps units, from 1970-01-01T00:00Z; times from midnight. */
export type LogicalType =
  | { readonly kind: 'decimal'; readonly scale: number; readonly precision: number | undefined }
  | { readonly kind: 'date' }
  | { readonly kind: 'time'; readonly unit: TimeUnit }
  | { readonly kind: 'timestamp'; readonly unit: TimeUnit };

const TEMPORAL = new Map<string, readonly [Schema['type'], LogicalType]>([
  [DATE, ['int32', { kind: 'date' }]],
  [TIME, ['int32', { kind: 'time', unit: 'millis' }]],
  [TIMESTAMP, ['int64', { kind: 'timestamp', unit: 'millis' }]],
  ['io.debezium.time.Date', ['int32', { kind: 'date' }]],
  ['io.debezium.time.Time', ['int32', { kind: 'time', unit: 'millis' }]],
  [MICRO_TIME, ['int64', { kind: 'time', unit: 'micros' }]],
  ['io.debezium.time.NanoTime', ['int64', { kind: 'time', unit: 'nanos' }]],
  ['io.debezium.time.Timestamp', ['int64', { kind: 'timestamp', unit: 'millis' }]],
  [MICRO_TIMESTAMP, ['int64', { kind: 'timestamp', unit: 'micros' }]],
  ['io.debezium.time.NanoTimestamp', ['int64', { kind: 'timestamp', unit: 'nanos' }]],
]);

/** Connect's and Debezium's logical types under one description, so that a sink handles each meaning once. */
export function logicalType(schema: Schema): LogicalType | undefined {
  if (schema.name === DECIMAL && schema.type === 'bytes') {
    const precision = schema.parameters?.[PRECISION];
    return {
      kind: 'decimal',
      scale: Number(schema.parameters?.scale),
      precision: precision === undefined ? undefined : Number(precision),
    };
  }
  const [type, logical] = TEMPORAL.get(schema.name ?? '') ?? [];
  return type === schema.type ? logical : undefined;
}

/** A date or time that Debezium carries as ISO 8601 text. Unless it is `zoned`, the `Z` at its end means nothing. */
export interface IsoType {
  readonly kind: 'date' | 'time' | 'timestamp';
  readonly zoned: boolean;
}

const ISO_TYPES = new Map<string | undefined, IsoType>([
  ['io.debezium.time.ZonedTimestamp', { kind: 'timestamp', zoned: true }],
  ['io.debezium.time.ZonedTime', { kind: 'time', zoned: true }],
  ['io.debezium.time.IsoTimestamp', { kind: 'timestamp', zoned: false }],
  ['io.debezium.time.IsoTime', { kind: 'time', zoned: false }],
  ['io.debezium.time.IsoDate', { kind: 'date', zoned: false }],
]);

export function isoType(schema: Schema): IsoType | undefined {
  return schema.type === 'string' ? ISO_TYPES.get(schema.name) : undefined;
}

/** Protobuf keeps only the last part of a nested struct's name. */
export function isVariableScaleDecimal(schema: Schema): boolean {
  return schema.type === 'struct' && /(?:^|\.)VariableScaleDecimal$/.test(schema.name ?? '');
}

/** The number that a VariableScaleDecimal holds. Undefined for any other value. */
export function fromVariableScale(value: Value): Decimal | undefined {
  if (!isStruct(value)) return undefined;
  const [bytes, scale] = [getField(value, 'value'), getField(value, 'scale')];
  const isNumber = bytes instanceof Uint8Array && bytes.length > 0 && typeof scale === 'number';
  return isNumber ? Decimal.fromBytes(bytes, scale) : undefined;
}

/** Debezium's count of days for `infinity` has overflowed, so it lies just before that for `-infinity`. */
const INFINITE_DATES = new Map<Value, 1 | -1>([
  [-2147472692, 1],
  [-2147472691, -1],
]);
const INFINITE_MICROS = new Map<Value, 1 | -1>([
  [9223372036825200000n, 1],
  [-9223372036832400000n, -1],
]);
/** A snapshot gives the same digits whatever the unit; the stream gives the same instants. */
const INFINITE_MILLIS = new Map<Value, 1 | -1>([
  ...INFINITE_MICROS,
  [9223372036825200n, 1],
  [-9223372036832400n, -1],
]);

/** The sign of the infinity that Debezium means by a count, or undefined for an ordinary date or timestamp. */
export function infinitySign(unit: TimeUnit | 'days', count: Value): 1 | -1 | undefined {
  if (unit === 'days') return INFINITE_DATES.get(count);
  if (typeof count !== 'bigint' || unit === 'nanos') return undefined;
  return (unit === 'millis' ? INFINITE_MILLIS : INFINITE_MICROS).get(count);
}

export function decimalSchema(scale: number, precision?: number, traits?: SchemaTraits): PrimitiveSchema {
  const parameters = {
    scale: String(scale),
    ...(precision !== undefined && { [PRECISION]: String(precision) }),
  };
  return { type: 'bytes', name: DECIMAL, version: 1, parameters, ...traits };
}

export const DATE_SCHEMA: PrimitiveSchema = { type: 'int32', name: DATE, version: 1 };
export const TIME_SCHEMA: PrimitiveSchema = { type: 'int32', name: TIME, version: 1 };
export const TIMESTAMP_SCHEMA: PrimitiveSchema = { type: 'int64', name: TIMESTAMP, version: 1 };
export const MICRO_TIME_SCHEMA: PrimitiveSchema = { type: 'int64', name: MICRO_TIME, version: 1 };
export const MICRO_TIMESTAMP_SCHEMA: PrimitiveSchema = { type: 'int64', name: MICRO_TIMESTAMP, version: 1 };
