/** Runs a statement with a small result on any dialect's connection, and gives each value as text. */
export type Ask = (sql: string, doing: string) => Promise<readonly (readonly (string | null)[])[]>;

/** A column of a table or view, as the catalogue describes it. */
export interface TableColumn {
  readonly name: string;
  /** In full, as DDL would give it: `numeric(10,2)`, `int unsigned`. In SQLite it may be empty. */
  readonly typeName: string;
  readonly notNull: boolean;
  /** Its place in the primary key, from 1. */
  readonly keyOrdinal: number | undefined;
  /** Whether the database supplies a value where an insert gives none. */
  readonly hasDefault: boolean;
  readonly autoIncrement: boolean;
  /** Computed from other columns, so that it cannot be written. */
  readonly generated: boolean;
}

/** Runs a query whose columns are TableColumn's fields in order, with 1 for true. Undefined where it finds none. */
export async function askColumns(ask: Ask, sql: string, table: string): Promise<TableColumn[] | undefined> {
  const rows = await ask(sql, `describing table "${table}"`);
  if (rows.length === 0) return undefined;
  return rows.map(([name, typeName, notNull, keyOrdinal, hasDefault, autoIncrement, generated]) => ({
    name: name ?? '',
    typeName: typeName ?? '',
    notNull: notNull === '1',
    keyOrdinal: Number(keyOrdinal) || undefined,
    hasDefault: hasDefault === '1' || autoIncrement === '1' || generated === '1',
    autoIncrement: autoIncrement === '1',
    generated: generated === '1',
  }));
}
