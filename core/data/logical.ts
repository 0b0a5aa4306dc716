import type { PrimitiveSchema, Schema, SchemaTraits } from './schema.js';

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
