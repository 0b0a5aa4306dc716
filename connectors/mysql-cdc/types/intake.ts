import type { Schema, Value } from '../../../core/sdk/index.js';
import type { Cursor } from '../../sql/mysql/cursor.js';
import type { PackedDate } from './calendar.js';

/** Where the binlog, a query's result and a column's default meet: each gives a value in one of these forms. */
export type Intake =
  | { readonly takes: 'integer'; readonly convert: (value: number | bigint) => Value }
  | { readonly takes: 'float'; readonly convert: (value: number) => Value }
  | { readonly takes: 'digits'; readonly convert: (text: string) => Value }
  | { readonly takes: 'calendar'; readonly convert: (date: PackedDate, microsOfDay: number) => Value }
  | { readonly takes: 'time'; readonly convert: (micros: number) => Value }
  | { readonly takes: 'bytes'; readonly convert: (bytes: Buffer, start: number, end: number) => Value };

/** How a column's values are carried. The schema is required, and has no default. */
export interface Carrier {
  readonly schema: Schema;
  readonly selected: Intake;
  /** Where the binlog holds another form than a query returns. */
  readonly logged?: Intake;
}

/** Reads one value that is not null. It passes the value's bytes before it may throw a BadRecordError. */
export type CellReader = (cursor: Cursor) => Value;

/** For a column that events do not use. */
export function discarding(intake: Intake): Intake {
  return { takes: intake.takes, convert: () => null };
}
