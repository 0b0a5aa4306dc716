import { cellText } from '../../sql/cell.js';
import type { LossReport } from '../../sql/column.js';
import { zoneOf } from '../../sql/connection-settings.js';
import type { SqliteAddress } from '../../sql/sqlite/address.js';
import { columnReader, kindOf, type Kind, type SqliteMapping } from '../../sql/sqlite/column-readers.js';
import { SqliteConnection } from '../../sql/sqlite/connection.js';
import { isMissingTable } from '../../sql/sqlite/errors.js';
import { describeTable } from '../../sql/sqlite/table.js';
import { WallClock } from '../../sql/wall-clock.js';
import type { CellColumn } from '../cell-rows.js';
import type { Settings } from '../config.js';
import {
  labelOf,
  type Column,
  type Relation,
  type Shape,
  type SourceDatabase,
  type Table,
} from '../database.js';
import { rethrowDropped } from '../dropped-table.js';
import { typeMappingOf } from '../type-mapping.js';
import { fromClause } from '../user-sql.js';
import { columnSql, quoteTable, SqliteScan } from './scan.js';
import { Spool } from './spool.js';
import { WriteLock } from './write-lock.js';

/** Times are often kept in TEXT and INTEGER columns. */
const CURSORS: Partial<Record<Kind, Column['cursors']>> = {
  integer: ['incrementing', 'timestamp'],
  unknown: ['incrementing', 'timestamp'],
  decimal: ['incrementing'],
  timestamp: ['timestamp'],
  date: ['timestamp'],
  text: ['timestamp'],
};

export async function openSqlite(
  address: SqliteAddress,
  settings: Settings,
  signal: AbortSignal,
): Promise<SourceDatabase> {
  const connection = await SqliteConnection.open(address, 'read', signal);
  try {
    const encoding = (await connection.query('pragma encoding', 'opening'))[0]?.[0] ?? 'UTF-8';
    return new SqliteSource(
      connection,
      new Spool(connection, encoding),
      new WriteLock(address, signal),
      settings,
    );
  } catch (error) {
    await connection.close();
    throw error;
  }
}

class SqliteSource implements SourceDatabase {
  readonly #connection: SqliteConnection;
  readonly #spool: Spool;
  readonly #lock: WriteLock;
  readonly #settings: Settings;
  readonly #mapping: SqliteMapping;
  /** By FROM clause and column. */
  readonly #inferred = new Map<string, string>();

  constructor(connection: SqliteConnection, spool: Spool, lock: WriteLock, settings: Settings) {
    this.#connection = connection;
    this.#spool = spool;
    this.#lock = lock;
    this.#settings = settings;
    this.#mapping = {
      ...typeMappingOf(settings),
      dateUnit: connection.address.dateUnit,
      clock: new WallClock(zoneOf(settings)),
    };
  }

  async tables(): Promise<Table[]> {
    const rows = await this.#connection.query(
      `select name, type from pragma_table_list
       where schema = 'main' and type <> 'shadow' and name not glob 'sqlite_*' order by name`,
      'listing tables',
    );
    return rows.map(([name, type]) => ({
      database: 'main',
      schema: '',
      name: name ?? '',
      type: type === 'view' ? 'VIEW' : 'TABLE',
    }));
  }

  async describe(relation: Relation, lossIn: (column: string) => LossReport): Promise<Shape> {
    const [connection, settings, mapping] = [this.#connection, this.#settings, this.#mapping];
    const [from, doing] = [fromClause(relation, settings, quoteTable), `reading ${labelOf(relation)}`];
    // Preparing a statement uses the definitions last seen. Running one renews them.
    await connection.query('select 1 from main.sqlite_schema limit 1', doing);
    const statement = await connection
      .prepare(`select * from ${from}`, doing)
      .catch((error: unknown) => rethrowDropped(error, relation, isMissingTable));
    const table = relation.kind === 'table' && relation.table.type === 'TABLE' ? relation.table : undefined;
    const declared = (table && (await describeTable(connection.query, table.name))) ?? [];
    const columns: CellColumn[] = [];
    for (const { name, type } of statement.columns()) {
      const typeName = kindOf(type ?? '') === 'unknown' ? await this.#infer(from, name, doing) : (type ?? '');
      const { schema, read } = columnReader(typeName, mapping, lossIn(name));
      const {
        notNull = false,
        autoIncrement = false,
        keyOrdinal,
      } = declared.find((each) => each.name === name) ?? {};
      // A subquery calls the second column of one name `name:1`. Under its own name, the planner refuses it.
      const twin = relation.kind === 'query' ? columns.find((each) => `${each.name}:1` === name) : undefined;
      columns.push({
        ...{ name: twin?.name ?? name, typeName, read, notNull, autoIncrement, keyOrdinal },
        schema: notNull ? schema : { ...schema, optional: true },
        cursors: CURSORS[kindOf(typeName)] ?? [],
      });
    }
    return {
      signature: JSON.stringify(columns),
      columns,
      scan: (cursor) =>
        new SqliteScan({
          spool: this.#spool,
          lock: this.#lock,
          relation,
          settings,
          mapping,
          columns,
          cursor,
        }),
    };
  }

  async nowMicros(): Promise<bigint> {
    return BigInt(Date.now()) * 1000n;
  }

  close(): void {
    void this.#connection.close();
    void this.#lock.close();
  }

  /** An expression, or a column declared with no type, takes the type of its values when it first has any. */
  async #infer(from: string, name: string, doing: string): Promise<string> {
    const key = JSON.stringify([from, name]);
    const known = this.#inferred.get(key);
    if (known) return known;
    const term = `group_concat(distinct nullif(typeof(${columnSql(name)}), 'null'))`;
    const [found] = (await this.#spool.row([term], `from ${from}`, doing)) ?? [];
    if (!found) return '';
    const typeName = ['text', 'blob', 'real'].find((kind) => cellText(found).includes(kind)) ?? 'integer';
    this.#inferred.set(key, typeName);
    return typeName;
  }
}
