import { FatalError, messageOf, type Value } from '../../../core/sdk/index.js';
import type { WallClock } from '../../sql/wall-clock.js';
import { type Database, labelOf, quoteTable, type Syntax, type Table, type TableName } from '../database.js';
import { encoderFor } from '../values/encoder.js';
import type { Meaning } from '../values/meaning.js';
import { Unfit } from '../values/unfit.js';
import { findColumn } from './names.js';

export interface NewColumn {
  readonly name: string;
  readonly meaning: Meaning;
  readonly isKey?: boolean;
  readonly notNull?: boolean;
  /** As SQL. */
  readonly fallback?: string;
}

const ANY_LENGTH = new Set<Meaning['kind']>(['string', 'bytes', 'json', 'array', 'xml', 'ltree', 'interval']);
const TAKES_DEFAULT = /^(int|float|boolean|string|decimal|date|time)/;

export async function createTable(
  database: Database,
  name: TableName,
  columns: readonly NewColumn[],
): Promise<Table> {
  const { syntax } = database;
  const keys = columns.filter(({ isKey }) => isKey);
  const sharers = Math.max(1, keys.filter(({ meaning }) => ANY_LENGTH.has(meaning.kind)).length);
  const lines = columns.map((column) => definition(column, syntax, column.isKey ? sharers : 0));
  if (keys.length > 0)
    lines.push(`primary key (${keys.map((key) => syntax.quoteName(key.name)).join(', ')})`);
  const sql = `create table ${quoteTable(syntax, name)} (${lines.join(', ')})`;
  return change(database, name, sql, `creating table "${labelOf(name)}"`, () => true);
}

/** The rows that are there have no value for it, so it always takes NULL. */
export function addColumn(database: Database, name: TableName, column: NewColumn): Promise<Table> {
  const { syntax } = database;
  const sql = `alter table ${quoteTable(syntax, name)} add ${definition({ ...column, notNull: false }, syntax, 0)}`;
  const doing = `adding column "${column.name}" to table "${labelOf(name)}"`;
  return change(database, name, sql, doing, (table) => findColumn(table, column.name) !== undefined);
}

/** Another task may have made the same change first, so what the catalogue then shows outranks the statement's error. */
async function change(
  database: Database,
  name: TableName,
  sql: string,
  doing: string,
  isDone: (table: Table) => boolean,
): Promise<Table> {
  const failure = await database.ask(sql, doing).then(
    () => undefined,
    (error: unknown) => error,
  );
  const table = await database.describe(name);
  if (table && isDone(table)) return table;
  if (failure instanceof Error && !(failure instanceof FatalError)) throw failure;
  const what = failure === undefined ? `After ${doing}, the database does not show it.` : messageOf(failure);
  throw new FatalError(`${what} The statement was: ${sql.slice(0, 1000)}`, { cause: failure });
}

function definition(
  { name, meaning, isKey, notNull, fallback }: NewColumn,
  syntax: Syntax,
  sharers: number,
): string {
  const type = syntax.declare(meaning, sharers);
  // MySQL takes a default for its long types only as an expression.
  const value = type.startsWith('long') ? `(${fallback})` : fallback;
  const rest = isKey || notNull ? ' not null' : fallback === undefined ? '' : ` default ${value}`;
  return `${syntax.quoteName(name)} ${type}${rest}`;
}

/** A schema's default as SQL, where the column can hold it. */
export function defaultSql(
  value: Value,
  meaning: Meaning,
  syntax: Syntax,
  clock: WallClock,
): string | undefined {
  if (value === null || !TAKES_DEFAULT.test(meaning.kind)) return undefined;
  const type = syntax.columnType(syntax.declare(meaning, 0));
  try {
    return syntax.literal(encoderFor(meaning, type, clock, () => undefined)(value), type);
  } catch (error) {
    if (error instanceof Unfit) return undefined;
    throw error;
  }
}
