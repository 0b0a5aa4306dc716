import { type Field, int64, type Schema, type StructSchema } from '../../core/sdk/index.js';

/** The release of Debezium whose events these are. Readers use it to tell which fields to expect. */
export const EVENT_VERSION = '3.4.1.Headrace';

const MARKS = [
  'true',
  'first',
  'first_in_data_collection',
  'last_in_data_collection',
  'last',
  'false',
  'incremental',
] as const;

export type SnapshotMark = (typeof MARKS)[number];

export const STRING: Schema = { type: 'string' };
export const OPTIONAL_STRING: Schema = { type: 'string', optional: true };
export const INT64: Schema = { type: 'int64' };
export const OPTIONAL_INT64: Schema = { type: 'int64', optional: true };

export function fields(schemas: Readonly<Record<string, Schema>>): Field[] {
  return Object.entries(schemas).map(([name, schema]) => ({ name, schema }));
}

/**
 * The schema of an event's `source`: the fields that every database has, then its own. Each connector writes the
 * struct as one object literal in this order, which is the converters' fast path.
 */
export function sourceSchema(name: string, own: Readonly<Record<string, Schema>>): StructSchema {
  const snapshot: Schema = {
    type: 'string',
    optional: true,
    name: 'io.debezium.data.Enum',
    version: 1,
    parameters: { allowed: MARKS.join(',') },
    defaultValue: 'false',
  };
  const shared = {
    version: STRING,
    connector: STRING,
    name: STRING,
    ts_ms: INT64,
    snapshot,
    db: STRING,
    sequence: OPTIONAL_STRING,
    ts_us: OPTIONAL_INT64,
    ts_ns: OPTIONAL_INT64,
  };
  return { type: 'struct', name, version: 1, fields: fields({ ...shared, ...own }) };
}

/** One moment in the three units that events carry. Make one for a transaction, not for a row. */
export interface Moment {
  readonly ms: number;
  readonly us: number;
  readonly ns: number | bigint;
}

export function momentOf(micros: number): Moment {
  return { ms: Math.floor(micros / 1000), us: micros, ns: int64(BigInt(micros) * 1000n) };
}

/** The mark of a row of the first snapshot. */
export function snapshotMark(
  row: { first: boolean; last: boolean },
  table: { first: boolean; last: boolean },
): SnapshotMark {
  if (row.last && table.last) return 'last';
  if (row.first && table.first) return 'first';
  if (row.last) return 'last_in_data_collection';
  return row.first ? 'first_in_data_collection' : 'true';
}
