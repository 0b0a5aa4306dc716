import type { MysqlConnection } from './connection.js';
import { errorNumber, isMissingTable } from './errors.js';
import { quoteTable } from './quote.js';

export interface TableName {
  readonly namespace: string;
  readonly name: string;
}

const NOT_A_TABLE = 1347;

export function isBuiltInDatabase(name: string): boolean {
  return ['mysql', 'performance_schema', 'sys', 'information_schema'].includes(name.toLowerCase());
}

/** The tables on which the login has any privilege, in order of name. Views are left out. */
export async function listTables(connection: MysqlConnection): Promise<TableName[]> {
  const rows = await connection.query(
    `select table_schema, table_name from information_schema.tables
     where table_type in ('BASE TABLE', 'SYSTEM VERSIONED')
     order by cast(table_schema as binary), cast(table_name as binary)`,
    'listing the tables',
  );
  return rows.map(([namespace, name]) => ({ namespace: namespace ?? '', name: name ?? '' }));
}

export async function listDatabases(
  connection: MysqlConnection,
): Promise<{ name: string; charset: string; collation: string }[]> {
  const rows = await connection.query(
    'select schema_name, default_character_set_name, default_collation_name from information_schema.schemata',
    'listing the databases',
  );
  return rows.map(([name, charset, collation]) => ({
    name: name ?? '',
    charset: charset ?? '',
    collation: collation ?? '',
  }));
}

/** The statement that would make the table as it is now. Undefined where there is no such table. */
export async function showCreateTable(
  connection: MysqlConnection,
  { namespace, name }: TableName,
): Promise<string | undefined> {
  try {
    const sql = `show create table ${quoteTable(namespace, name)}`;
    const row = await connection.first(sql, `reading the definition of ${namespace}.${name}`);
    // A view has two more columns.
    return row.length === 2 ? (row[1] ?? undefined) : undefined;
  } catch (error) {
    if (isMissingTable(error) || errorNumber(error) === NOT_A_TABLE) return undefined;
    throw error;
  }
}

/** Those of the named global variables that this server has. */
export async function readVariables(
  connection: MysqlConnection,
  names: readonly string[],
): Promise<ReadonlyMap<string, string>> {
  const sql = `show global variables where variable_name in (${names.map((name) => `'${name}'`).join()})`;
  const rows = await connection.query(sql, "reading the server's settings");
  return new Map(rows.map(([name, value]) => [name ?? '', value ?? '']));
}
