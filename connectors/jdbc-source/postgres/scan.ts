import type { FieldDef } from 'pg';
import { TransientError } from '../../../core/sdk/index.js';
import { zoneOf } from '../../sql/connection-settings.js';
import type { PostgresConnection } from '../../sql/postgres/connection.js';
import { isMissingTable } from '../../sql/postgres/errors.js';
import { quoteName } from '../../sql/postgres/quote.js';
import type { Settings } from '../config.js';
import {
  labelOf,
  type Ceiling,
  type Cursor,
  type Mark,
  type Guard,
  type Range,
  BATCH_BYTES,
  type Relation,
  type Row,
  type Scan,
} from '../database.js';
import { rethrowDropped } from '../dropped-table.js';
import { fromClause, pageRows } from '../user-sql.js';
import { commitGuard } from './commit-guard.js';
import { incrementingSql, timestampSql, type CursorSql } from './cursor-sql.js';
import { ANY_TRANSACTION, ANY_WRITER, writersOf } from './open-transactions.js';
import { rowDecoder, type ReadColumn } from './row-decoder.js';
import { describeSql, selectList } from './select.js';

export interface ScanSubject {
  readonly connection: PostgresConnection;
  readonly relation: Relation;
  readonly settings: Settings;
  readonly fields: readonly FieldDef[];
  readonly columns: readonly ReadColumn[];
  readonly cursor: Cursor;
}

export class PostgresScan implements Scan {
  readonly #subject: ScanSubject;
  readonly #label: string;
  readonly #from: string;
  readonly #id: ReadColumn | undefined;
  readonly #cursorSql: CursorSql | undefined;
  readonly #decode: (line: string) => Row;

  constructor(subject: ScanSubject) {
    const { relation, settings, columns, cursor } = subject;
    this.#subject = subject;
    this.#label = labelOf(relation);
    this.#from = fromClause(relation, settings, quoteName);
    this.#decode = rowDecoder(columns, this.#label);
    this.#id = columns.find(({ name }) => name === cursor.incrementing);
    const times = cursor.timestamp.flatMap((name) => columns.filter((column) => column.name === name));
    const clock = { delayMs: settings['timestamp.delay.interval.ms'], zone: zoneOf(settings) };
    this.#cursorSql =
      times.length > 0 ? timestampSql(times, this.#id, clock) : this.#id && incrementingSql(this.#id);
  }

  async caveats(): Promise<string[]> {
    const { relation, settings } = this.#subject;
    if (settings.mode === 'bulk') return [];
    const caveats = [];
    const cache = this.#id?.sequence?.cache ?? 1;
    if (settings.mode === 'incrementing' && cache > 1) {
      caveats.push(
        `The sequence behind ${this.#label} has CACHE ${cache}, so ids are not given out in order ` +
          'and rows can be missed. Alter it to CACHE 1.',
      );
    }
    const foreign = relation.kind === 'table' && relation.table.type === 'FOREIGN TABLE';
    if (foreign || (await this.#value('select pg_is_in_recovery()')) === 't') {
      caveats.push(
        `The writers of ${foreign ? this.#label : 'a standby'} are on another server, so a row that commits late ` +
          'can be missed. Poll that server, or use a timestamp mode with timestamp.delay.interval.ms.',
      );
    }
    return caveats;
  }

  async ceiling(): Promise<Ceiling | undefined> {
    const text = await this.#value(this.#sql.ceilingQuery(this.#from));
    return text === undefined ? undefined : this.#sql.ceilingOf(text);
  }

  guard(): Guard {
    const { connection, relation, settings, fields } = this.#subject;
    if (settings.mode !== 'incrementing') return commitGuard(connection, ANY_TRANSACTION);
    const table = relation.kind === 'table' && !relation.table.type.endsWith('VIEW') && fields[0]?.tableID;
    return commitGuard(connection, table ? writersOf(table, this.#id?.sequence?.oid) : ANY_WRITER);
  }

  async hasRowsUpTo(mark: Mark): Promise<boolean> {
    const { order } = this.#sql;
    const sql = `select 1 from ${this.#from} where ${this.#sql.upTo(mark)} order by ${order[0]} limit 1`;
    return (await this.#value(sql)) !== undefined;
  }

  async *rows(range?: Range): AsyncGenerator<readonly Row[]> {
    const { connection, settings, columns, fields } = this.#subject;
    const selected = [...selectList(columns), ...(range ? this.#sql.place : [])];
    const select = `select ${selected.join(', ')} from ${this.#from} ${range ? this.#within(range) : ''}`;
    // COPY says nothing of types. Describing in its transaction locks the columns, and shows any change.
    const sql = `${describeSql(this.#from)}; copy (${select}) to stdout`;
    const limits = { rows: settings['batch.max.rows'], bytes: BATCH_BYTES };
    let checked = false;
    for await (const block of connection.copyOut(sql, limits, `reading ${this.#label}`)) {
      if (!checked && JSON.stringify(block.fields) !== JSON.stringify(fields)) {
        throw new TransientError(`The columns of ${this.#label} changed as a poll began.`);
      }
      checked = true;
      yield block.lines.map(this.#decode);
    }
  }

  markAt(place: string): Mark {
    return this.#sql.markAt(place);
  }

  get #sql(): CursorSql {
    if (!this.#cursorSql) throw new Error('A bulk scan has no cursor.');
    return this.#cursorSql;
  }

  #within({ after, ceiling }: Range): string {
    const sql = this.#sql;
    const limit = pageRows(this.#subject.settings);
    const page = limit === undefined ? '' : ` fetch first ${limit} rows with ties`;
    return `where ${sql.after(after)} and ${sql.below(ceiling)} order by ${sql.order.join(', ')}${page}`;
  }

  async #value(sql: string): Promise<string | undefined> {
    const { connection, relation } = this.#subject;
    const { rows } = await connection
      .query(sql, `reading ${this.#label}`)
      .catch((error: unknown) => rethrowDropped(error, relation, isMissingTable));
    return rows[0]?.[0] ?? undefined;
  }
}
