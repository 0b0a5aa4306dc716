import { didYouMean, FatalError, type RawConfig, settingsFrom } from '../../core/sdk/index.js';
import { config } from '../jdbc-source/config.js';
import { type Column, qualifiedName, type Table } from '../jdbc-source/database.js';
import { openDatabase } from '../jdbc-source/dialects.js';

export interface Surveyed extends Table {
  readonly columns: readonly Column[];
}

export interface Survey {
  readonly tables: readonly Surveyed[];
  /** By `schema.table`, why it cannot be copied. */
  readonly leftOut: ReadonlyMap<string, string>;
}

const NO_KEY = 'It has no primary key, so a changed row could not be told from a new one. Add one.';

/** Describes the tables that are asked for, or all. It reads no row. */
export async function survey(
  connection: RawConfig,
  wanted: readonly string[],
  signal: AbortSignal,
): Promise<Survey> {
  const database = await openDatabase(settingsFrom(config, { ...connection, mode: 'bulk' }), signal);
  const [tables, leftOut] = [new Array<Surveyed>(), new Map<string, string>()];
  try {
    for (const table of chosen(await database.tables(), wanted)) {
      try {
        const { columns } = await database.describe({ kind: 'table', table }, () => () => {});
        if (columns.some(({ keyOrdinal }) => keyOrdinal !== undefined)) tables.push({ ...table, columns });
        else leftOut.set(qualifiedName(table), NO_KEY);
      } catch (error) {
        if (!(error instanceof FatalError)) throw error;
        leftOut.set(qualifiedName(table), error.message);
      }
    }
  } finally {
    database.close();
  }
  return { tables, leftOut };
}

function chosen(all: readonly Table[], wanted: readonly string[]): Table[] {
  const tables = all.filter(({ type }) => type === 'TABLE');
  const isNamed = (table: Table, name: string): boolean =>
    name === table.name || name === qualifiedName(table);
  for (const name of wanted) {
    if (tables.some((table) => isNamed(table, name))) continue;
    const nearest = didYouMean(
      name,
      tables.map((table) => table.name),
    );
    throw new FatalError(`The database has no table "${name}".${nearest}`);
  }
  return tables.filter((table) => wanted.length === 0 || wanted.some((name) => isNamed(table, name)));
}

/** A Java pattern for this table alone, with no comma or colon to confuse a list. */
export function patternOf(table: Table): string {
  const escape = (char: string): string =>
    char === '.' ? '\\.' : `\\x{${char.codePointAt(0)?.toString(16)}}`;
  return qualifiedName(table).replace(/[^\p{L}\d_]/gu, escape);
}
