import type { BadRecordError, Schema, Struct } from '../../core/sdk/index.js';
import type { LossReport } from '../sql/column.js';

/** A batch ends before the row that would take it past this. */
export const BATCH_BYTES = 2 ** 20;

export interface Table {
  readonly database: string;
  /** In MySQL the database again, and in SQLite empty. */
  readonly schema: string;
  readonly name: string;
  /** As JDBC names it, such as TABLE or VIEW. */
  readonly type: string;
}

/** What one feed reads. */
export type Relation =
  { readonly kind: 'table'; readonly table: Table } | { readonly kind: 'query'; readonly sql: string };

export interface Column {
  readonly name: string;
  readonly typeName: string;
  readonly schema: Schema;
  readonly notNull: boolean;
  /** The kinds of cursor that its type allows. */
  readonly cursors: readonly ('incrementing' | 'timestamp')[];
  readonly autoIncrement: boolean;
  /** Its place in the primary key. */
  readonly keyOrdinal: number | undefined;
}

/** The columns that order rows, by name. Bulk mode has neither. */
export interface Cursor {
  readonly timestamp: readonly string[];
  readonly incrementing: string | undefined;
}

export interface Moment {
  /** From the epoch. */
  readonly micros: bigint;
  /** For a wall time that the clocks skipped: how far it lies past `micros`, the last instant before they jumped. */
  readonly skipped?: bigint;
}

/** A place in a cursor's order. The part that the mode does not use means nothing. */
export interface Mark extends Moment {
  readonly id: bigint;
}

/** Where a poll ends: an id, included, or a time, excluded. The text is the dialect's own. */
export type Ceiling = { readonly id: bigint } | { readonly time: string };

export interface Range {
  readonly after: Mark;
  readonly ceiling: Ceiling;
}

/** Asked until it lists nothing: what could still commit a row below a ceiling, so named that it can be found. */
export type Guard = () => Promise<readonly string[]>;

export interface Row {
  readonly value: Struct | BadRecordError;
  /** For a bad row: a JSON object of its columns, each as the database's text. */
  readonly input?: string;
  /** Equal for rows that tie in the cursor's order. */
  readonly place: string;
}

/** A relation as it was when described. */
export interface Shape {
  readonly columns: readonly Column[];
  /** Changes when anything about the columns does. */
  readonly signature: string;
  scan(cursor: Cursor): Scan;
}

/** The statements that poll one relation by one cursor. */
export interface Scan {
  /** What keeps the late-commit guard from holding here, as sentences. */
  caveats(): Promise<string[]>;
  /** May be undefined where there is no row to read. */
  ceiling(): Promise<Ceiling | undefined>;
  /** For the ceiling just noted. */
  guard(ceiling: Ceiling): Guard;
  hasRowsUpTo(mark: Mark): Promise<boolean>;
  /** Blocks bounded in rows and bytes, from one snapshot. A range is in cursor order and never ends within a tie. */
  rows(range?: Range): AsyncIterable<readonly Row[]>;
  markAt(place: string): Mark;
}

/** All that the source asks of a dialect. One call at a time; errors are already classified. */
export interface SourceDatabase {
  tables(): Promise<Table[]>;
  describe(relation: Relation, lossIn: (column: string) => LossReport): Promise<Shape>;
  nowMicros(): Promise<bigint>;
  close(): void;
}

export function qualifiedName(table: Table): string {
  return table.schema === '' ? table.name : `${table.schema}.${table.name}`;
}

export function labelOf(relation: Relation): string {
  return relation.kind === 'query' ? 'the query' : `table "${qualifiedName(relation.table)}"`;
}
