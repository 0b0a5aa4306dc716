import { FatalError, type Logger } from '../../core/sdk/index.js';
import type { TableFilter } from '../cdc/filters.js';
import { fullName, type TableId } from '../cdc/table.js';
import { listDatabases, showCreateTable } from '../sql/mysql/catalog.js';
import { charsetNamed } from '../sql/mysql/charsets.js';
import type { MysqlConnection } from '../sql/mysql/connection.js';
import { isDenied } from '../sql/mysql/errors.js';
import { quoteName, quoteTable } from '../sql/mysql/quote.js';
import { grant } from './checks.js';
import type { ColumnDefinition, TableDefinition } from './ddl/definition.js';
import { Unreadable } from './ddl/phrase.js';
import { readStatement } from './ddl/statement.js';
import type { Server } from './server.js';

/** A table or a database as the server has it now, which may not be as it was at the stream's position. */
export interface Present {
  readonly id: TableId;
  readonly definition: TableDefinition;
  readonly ddl: string;
}

export function databaseDefinition(charset: string): TableDefinition {
  return { charset, columns: [], indexes: [] };
}

export async function presentDatabases(connection: MysqlConnection, filter: TableFilter): Promise<Present[]> {
  return (await listDatabases(connection))
    .filter(({ name }) => filter.capturesNamespace(name))
    .map(({ name, charset, collation }) => ({
      id: { namespace: name, name: '' },
      definition: databaseDefinition(charsetNamed(charset)),
      ddl: `CREATE DATABASE ${quoteName(name)} CHARSET ${charset} COLLATE ${collation}`,
    }));
}

/** Undefined where there is no such table. */
export async function presentTable(
  server: Server,
  id: TableId,
  connection = server.control,
): Promise<Present | undefined> {
  try {
    const ddl = await showCreateTable(connection, id);
    if (ddl === undefined) return undefined;
    const statement = readStatement(ddl, id.namespace, { ...server.dialect, explicitTimestamps: true });
    if (statement.kind !== 'create') throw new Unreadable('it is not a plain table');
    return { id, ddl, definition: statement.define(server.variables.get('character_set_server')) };
  } catch (error) {
    if (error instanceof Unreadable)
      throw new FatalError(
        `The definition of ${fullName(id)} cannot be read: ${error.message}. Leave the table out with table.exclude.list.`,
      );
    if (!isDenied(error)) throw error;
    const cure = await grant(server, 'SELECT', quoteTable(id.namespace, id.name));
    throw new FatalError(
      `The login may not read ${fullName(id)}. Leave it out with table.exclude.list, or run: ${cure}`,
    );
  }
}

/** The definition to hold for a table. It warns of what the binlog will not say about the table. */
export async function adopted(
  server: Server,
  { id, definition, ddl }: Present,
  log: Logger,
): Promise<TableDefinition> {
  warnOfCascades(id, ddl, log);
  const columns = [];
  for (const column of definition.columns) columns.push(await withTrueLabels(server, id, column, log));
  return { ...definition, columns };
}

export function warnOfCascades(id: TableId, ddl: string, log: Logger): void {
  if (!/\bon\s+(delete|update)\s+(cascade|set\s+null)\b/i.test(ddl)) return;
  log.warnOnce(
    `cascade ${fullName(id)}`,
    `${fullName(id)} has a foreign key that cascades. The server does not log the rows that a cascade changes, so they make no events.`,
  );
}

/** A server shows each character of a label that lies beyond U+FFFF as a question mark. A row that has the label tells. */
async function withTrueLabels(
  { control }: Server,
  id: TableId,
  column: ColumnDefinition,
  log: Logger,
): Promise<ColumnDefinition> {
  if (!column.labels || !/^(utf8mb4|utf16|utf16le|utf32|gb18030)$/.test(column.charset ?? '')) return column;
  const [name, labels] = [quoteName(column.name), [...column.labels]];
  for (const [at, label] of labels.entries()) {
    if (!label.includes('?')) continue;
    const bit = 1n << BigInt(at);
    const [value, condition] =
      column.type === 'enum'
        ? [name, `${name} + 0 = ${at + 1}`]
        : [
            `substring_index(substring_index(${name}, ',', bit_count(${name} & ${bit - 1n}) + 1), ',', -1)`,
            `${name} & ${bit}`,
          ];
    const sql = `select ${value} from ${quoteTable(id.namespace, id.name)} where ${condition} limit 1`;
    const [found] = await control.first(sql, `reading the labels of ${fullName(id)}`);
    labels[at] = found ?? label;
    if (found === undefined)
      log.warn(
        `The server shows a label of ${fullName(id)}.${column.name} as "${label}", and events will too. If it is really an emoji or the like, take a snapshot of the table once a row has it.`,
      );
  }
  return { ...column, labels };
}
