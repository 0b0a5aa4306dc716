import type { Schema, Value } from '../../core/sdk/index.js';

export interface TableId {
  /** The schema in Postgres, the database in MySQL. */
  readonly namespace: string;
  readonly name: string;
}

/** What the include lists and the signals match. */
export function fullName({ namespace, name }: TableId): string {
  return `${namespace}.${name}`;
}

/** Unlike the full name, this tells `a.b`.`c` from `a`.`b.c`. */
export function tableKey({ namespace, name }: TableId): string {
  return `${namespace}\0${name}`;
}

export interface Column {
  readonly name: string;
  /** With `optional`, any default and any comment. Undefined for a column that events leave out. */
  readonly schema: Schema | undefined;
  /** The database's own description, for `column.propagate.source.type` and for cutting a hash to fit. */
  readonly declared: { readonly type: string; readonly length?: number; readonly scale?: number };
}

/** A table at one point in the log. A change to it is a new object. */
export interface Table {
  readonly id: TableId;
  readonly columns: readonly Column[];
  /** Column names, in the key's order. */
  readonly primaryKey: readonly string[];
}

/** One value for each of a table's columns, already in the form that the column's schema calls for. */
export type Row = readonly Value[];
