import { BadRecordError, messageOf, TransientError } from '../../core/sdk/index.js';
import type { Ask, TableColumn } from '../sql/table.js';
import type { Cell, ColumnType } from './values/column-type.js';
import type { Meaning } from './values/meaning.js';

export interface TableName {
  readonly schema: string | undefined;
  readonly name: string;
}

export interface Column extends TableColumn {
  readonly quoted: string;
  readonly type: ColumnType;
  /** The type without its length or scale, since a cast to those would cut a value short. */
  readonly baseType: string;
}

export interface Table {
  /** As messages give it. */
  readonly label: string;
  readonly quoted: string;
  readonly columns: readonly Column[];
  /** Whether PostgreSQL's COPY does to it what INSERT would. */
  readonly takesCopy?: boolean;
  /** Whether a failed statement may leave some of its rows behind. */
  readonly lacksTransactions?: boolean;
  /** The columns of each unique index, where an upsert cannot say which one it means. */
  readonly uniqueKeys?: readonly (readonly string[])[];
}

export interface Statement {
  readonly verb: 'insert' | 'upsert' | 'update' | 'delete' | 'truncate';
  readonly table: Table;
  /** In the order of a row's cells, with the key's first. */
  readonly columns: readonly Column[];
  readonly keyCount: number;
  /** For an update: the transaction fails with `Unmatched` unless each row finds one. */
  readonly mustMatch?: boolean;
}

/** One statement's rows. In an upsert or an update, no two have the same key. */
export interface Step {
  readonly statement: Statement;
  readonly rows: (readonly Cell[])[];
}

export type TextRow = Awaited<ReturnType<Ask>>[number];

/** How one database spells things. */
export interface Syntax {
  quoteName(name: string): string;
  literal(cell: Cell, type: ColumnType): string;
  /** The table that the dotted parts of a name stand for. Undefined where there are too many. */
  tableName(parts: readonly string[]): TableName | undefined;
  /** What a name becomes when it is not quoted. */
  fold(name: string): string;
  /** Why a table or column could not have this name, unchanged. */
  nameProblem(name: string): string | undefined;
  /** The type of a new column. In a primary key, `sharers` counts the columns of any length that share it; else 0. */
  declare(meaning: Meaning, sharers: number): string;
  /** What a declared type can hold. */
  columnType(typeName: string): ColumnType;
  /** SQL for a column's bytes, or the UTF-8 of its text, in hexadecimal. Where it may hold either, bytes follow an x. */
  hexOf(column: Column): string;
  /** SQL for a value of a column's type as text, which differs for values that differ. */
  textOf(value: string, column: Column): string;
  /** A cell that stands for the value which `textOf` gave this text for. */
  fromText(text: string, type: ColumnType): NonNullable<Cell>;
}

/** One connection, one call at a time. Its errors are classified. */
export interface Database {
  readonly syntax: Syntax;
  /** Runs one statement in a transaction of its own. */
  readonly ask: Ask;
  describe(name: TableName): Promise<Table | undefined>;
  /** All or nothing. A BadRecordError means that some row was refused, and that the connection is still good. */
  transact(steps: readonly Step[]): Promise<void>;
  /** What `textOf` would give for these rows if they were stored. No table changes. A BadRecordError means that one would not fit. */
  asStored(step: Step): Promise<readonly TextRow[]>;
  close(): Promise<void> | void;
}

export class Unmatched extends BadRecordError {
  constructor(readonly statement: Statement) {
    super(`table "${statement.table.label}" has no row with its key.`);
  }
}

const MAX_REASON = 600;

export function refusal(steps: readonly Step[], reason: string): BadRecordError {
  const shown = reason.slice(0, MAX_REASON).replace(/\s+/g, ' ').replace(/\.$/, '');
  return new BadRecordError(`table "${steps[0]?.statement.table.label}" refused the row: ${shown}.`);
}

/** A new task looks the table up again, and then creates it or says what is missing. */
export function tableChanged(cause: unknown): TransientError {
  return new TransientError(`${messageOf(cause)} The table has changed since it was looked up.`, { cause });
}

export function writing(steps: readonly Step[]): string {
  const labels = new Set(steps.map(({ statement }) => `"${statement.table.label}"`));
  return `writing to ${[...labels].slice(0, 3).join(', ')}`;
}

export function labelOf({ schema, name }: TableName): string {
  return schema === undefined ? name : `${schema}.${name}`;
}

export function quoteTable(syntax: Syntax, { schema, name }: TableName): string {
  return (schema === undefined ? '' : `${syntax.quoteName(schema)}.`) + syntax.quoteName(name);
}

export function tableOf(syntax: Syntax, name: TableName, columns: readonly TableColumn[]): Table {
  return {
    label: labelOf(name),
    quoted: quoteTable(syntax, name),
    columns: columns.map((column) => ({
      ...column,
      quoted: syntax.quoteName(column.name),
      type: syntax.columnType(column.typeName),
      baseType: column.typeName,
    })),
  };
}

export function namesOf(columns: readonly Column[]): string {
  return columns.map(({ quoted }) => quoted).join(', ');
}

/** The columns that an update sets. Where there are only those of the key, one is set to itself. */
export function updatedColumns({ columns, keyCount }: Statement): readonly Column[] {
  return columns.length > keyCount ? columns.slice(keyCount) : columns.slice(0, 1);
}
