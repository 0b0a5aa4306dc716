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

/** Where tables are looked up and made. */
export interface Catalogue {
  describe(name: TableName): Promise<Table | undefined>;
  createTable(name: TableName, columns: readonly NewColumn[]): Promise<Table>;
  addColumn(name: TableName, column: NewColumn): Promise<Table>;
}

const ANY_LENGTH = new Set<Meaning['kind']>(['string', 'bytes', 'json', 'array', 'xml', 'ltree', 'interval']);
const TAKES_DEFAULT = /^(int|float|boolean|string|decimal|date|time)/;

export function declaredTypes(syntax: Syntax, columns: readonly NewColumn[]): string[] {
  const sharers = columns.filter(({ isKey, meaning }) => isKey && ANY_LENGTH.has(meaning.kind)).length;
  return columns.map(({ isKey, meaning }) => syntax.declare(meaning, isKey ? Math.max(1, sharers) : 0));
}

export function createSql(syntax: Syntax, name: TableName, columns: readonly NewColumn[]): string {
  const types = declaredTypes(syntax, columns);
  const lines = columns.map((column, at) => definition(column, types[at] ?? '', syntax));
  const keys = columns.filter(({ isKey }) => isKey).map((key) => syntax.quoteName(key.name));
  if (keys.length > 0) lines.push(`primary key (${keys.join(', ')})`);
  return `create table ${quoteTable(syntax, name)} (${lines.join(', ')})`;
}

/** The rows that are there have no value for it, so it always takes NULL. */
export function addSql(syntax: Syntax, name: TableName, column: NewColumn): string {
  const line = definition({ ...column, notNull: false }, syntax.declare(column.meaning, 0), syntax);
  return `alter table ${quoteTable(syntax, name)} add ${line}`;
}

export function catalogueOf(database: Database): Catalogue {
  return {
    describe: (name) => database.describe(name),
    createTable: (name, columns) => createTable(database, name, columns),
    addColumn: (name, column) => addColumn(database, name, column),
  };
}

export function createTable(
  database: Database,
  name: TableName,
  columns: readonly NewColumn[],
): Promise<Table> {
  const sql = createSql(database.syntax, name, columns);
  return change(database, name, sql, `creating table "${labelOf(name)}"`, () => true);
}

function addColumn(database: Database, name: TableName, column: NewColumn): Promise<Table> {
  const sql = addSql(database.syntax, name, column);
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

function definition({ name, isKey, notNull, fallback }: NewColumn, type: string, syntax: Syntax): string {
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
