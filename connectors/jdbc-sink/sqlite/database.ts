import { existsSync } from 'node:fs';
import { devNull } from 'node:os';
import { messageOf } from '../../../core/sdk/index.js';
import type { SqliteAddress } from '../../sql/sqlite/address.js';
import { SqliteConnection, type Statement as Prepared } from '../../sql/sqlite/connection.js';
import { RESULT, resultCode } from '../../sql/sqlite/errors.js';
import { describeTable } from '../../sql/sqlite/table.js';
import type { Ask } from '../../sql/table.js';
import {
  type Database,
  namesOf,
  refusal,
  type Statement,
  type Step,
  type Table,
  tableChanged,
  type TableName,
  tableOf,
  type TextRow,
  Unmatched,
  updatedColumns,
  writing,
} from '../database.js';
import { sqliteSyntax } from './syntax.js';

const MAX_PARAMETERS = 999;
const MAX_PREPARED = 200;
const ROW_RESULTS = new Set<number | undefined>([RESULT.constraint, RESULT.mismatch, RESULT.tooBig]);

export class SqliteDatabase implements Database {
  readonly syntax = sqliteSyntax;
  readonly #connection: SqliteConnection;
  readonly #prepared = new Map<string, Prepared>();

  static async open(
    address: SqliteAddress,
    signal: AbortSignal,
    access: 'read' | 'write',
  ): Promise<SqliteDatabase> {
    // A file that is still to be made reads as an empty one.
    const file = access === 'read' && !existsSync(address.file) ? devNull : address.file;
    return new SqliteDatabase(await SqliteConnection.open({ ...address, file }, access, signal));
  }

  private constructor(connection: SqliteConnection) {
    this.#connection = connection;
  }

  readonly ask: Ask = async (sql, doing) => {
    if (/^select/.test(sql)) return this.#connection.query(sql, doing);
    await this.#connection.exec(sql, doing);
    return [];
  };

  async describe(name: TableName): Promise<Table | undefined> {
    const columns = await describeTable(this.ask, name.name);
    return columns && tableOf(this.syntax, name, columns);
  }

  async transact(steps: readonly Step[]): Promise<void> {
    const doing = writing(steps);
    await this.#connection.exec('begin immediate', doing);
    try {
      for (const step of steps) await this.#apply(step, doing);
      await this.#connection.exec('commit', doing);
    } catch (error) {
      // Some errors end the transaction by themselves.
      await this.#connection.exec('rollback', doing).catch(() => undefined);
      if (ROW_RESULTS.has(resultCode(error)))
        throw refusal(steps, messageOf(error instanceof Error ? error.cause : error));
      throw /no such (table|column)|has no column named/.test(messageOf(error)) ? tableChanged(error) : error;
    }
    this.#connection.checkSameFile();
  }

  /** Only a column has an affinity, so the rows pass through a temporary table. */
  async asStored({ statement, rows }: Step): Promise<readonly TextRow[]> {
    const doing = `casting rows for "${statement.table.label}"`;
    const columns = statement.columns.map((column, at) => ({ ...column, quoted: `c${at}` }));
    const table = { ...statement.table, quoted: 'temp.headrace_cast' };
    const declared = columns.map(
      ({ quoted, type, typeName }) =>
        `${quoted} ${this.syntax.quoteName(type.family === 'any' ? 'BLOB' : typeName)}`,
    );
    this.#prepared.clear();
    await this.ask(
      `drop table if exists ${table.quoted}; create table ${table.quoted} (${declared.join(', ')})`,
      doing,
    );
    await this.#apply({ statement: { verb: 'insert', table, columns, keyCount: 0 }, rows }, doing);
    const texts = columns.map((column) => this.syntax.textOf(column.quoted, column));
    return this.ask(`select ${texts.join(', ')} from ${table.quoted} order by rowid`, doing);
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  /** Rows go in groups of one size and then singly, so that a statement needs only two prepared forms. */
  async #apply({ statement, rows }: Step, doing: string): Promise<void> {
    const { verb, columns, mustMatch } = statement;
    const inserts = verb === 'insert' || verb === 'upsert';
    const groupSize = inserts ? Math.max(1, Math.floor(MAX_PARAMETERS / columns.length)) : 1;
    let at = 0;
    for (const size of [groupSize, 1]) {
      if (at + size > rows.length) continue;
      const prepared = await this.#prepare(sqlFor(statement, size), doing);
      const allMatched = await this.#connection.attempt(doing, () => {
        for (; at + size <= rows.length; at += size)
          if (prepared.run(rows.slice(at, at + size).flat()).changes === 0 && mustMatch) return false;
        return true;
      });
      if (!allMatched) throw new Unmatched(statement);
    }
  }

  async #prepare(sql: string, doing: string): Promise<Prepared> {
    const prepared = this.#prepared.get(sql) ?? (await this.#connection.prepare(sql, doing));
    if (this.#prepared.size >= MAX_PREPARED) this.#prepared.clear();
    this.#prepared.set(sql, prepared);
    return prepared;
  }
}

function sqlFor(statement: Statement, rowCount: number): string {
  const { verb, table, columns, keyCount } = statement;
  const keys = columns.slice(0, keyCount);
  const sameKey = keys.map(({ quoted }, at) => `${quoted} = ?${at + 1}`).join(' and ');
  if (verb === 'truncate') return `delete from ${table.quoted}`;
  if (verb === 'delete') return `delete from ${table.quoted} where ${sameKey}`;
  if (verb === 'update') {
    const changes = updatedColumns(statement).map(
      (column) => `${column.quoted} = ?${columns.indexOf(column) + 1}`,
    );
    return `update ${table.quoted} set ${changes.join(', ')} where ${sameKey}`;
  }
  const tuples = Array.from({ length: rowCount }, () => `(${columns.map(() => '?').join(',')})`);
  const insert = `insert into ${table.quoted} (${namesOf(columns)}) values ${tuples.join(',')}`;
  if (verb === 'insert') return insert;
  const changes = updatedColumns(statement).map(({ quoted }) => `${quoted} = excluded.${quoted}`);
  return `${insert} on conflict (${namesOf(keys)}) do update set ${changes.join(', ')}`;
}
