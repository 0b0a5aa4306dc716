import type { Schema, Value } from '../../core/sdk/index.js';

export const NUMERIC_MAPPINGS = ['none', 'precision_only', 'best_fit', 'best_fit_eager_double'] as const;

export const TIMESTAMP_GRANULARITIES = [
  'connect_logical',
  'micros_long',
  'micros_string',
  'micros_iso_datetime_string',
  'nanos_long',
  'nanos_string',
  'nanos_iso_datetime_string',
] as const;

export const TIME_GRANULARITIES = ['connect_logical', 'micros_long'] as const;

/** The choices that a config makes about how columns become fields. */
export interface TypeMapping {
  readonly numeric: (typeof NUMERIC_MAPPINGS)[number];
  readonly timestamp: (typeof TIMESTAMP_GRANULARITIES)[number];
  readonly time: (typeof TIME_GRANULARITIES)[number];
  /** Whether timestamps without a zone are in UTC. */
  readonly utc: boolean;
}

/** Told when a chosen format drops digits of a value, with the setting that would keep them. */
export type LossReport = (cure: string) => void;

/** How one type's values are read. */
export interface ColumnReader {
  readonly schema: Schema;
  /** The SQL type that the column must be cast to before `read` sees it. */
  readonly cast?: string;
  /** Takes the database's text. Throws a BadRecordError for a value that the schema cannot hold. */
  readonly read: (text: string) => Value;
}
