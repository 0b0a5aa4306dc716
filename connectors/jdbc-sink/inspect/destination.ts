import {
  BadRecordError,
  type ConnectorContext,
  type Effect,
  type Entry,
  FatalError,
  type KeyedDestination,
  NoKeyError,
  type SinkRecord,
} from '../../../core/sdk/index.js';
import type { Options } from '../config/options.js';
import { connect } from '../connect.js';
import type { Column, Database, Statement, Table } from '../database.js';
import type { Cell } from '../values/column-type.js';
import { entryOf, keyCells } from './cells.js';
import { Rehearsal } from './rehearsal.js';

const PAGE = { firstRows: 100, mostRows: 10_000, bytes: 1 << 20 };
/** Well within SQLite's limit on the depth of an expression. */
const KEYS_A_QUERY = 250;

interface Found {
  readonly table: Table;
  readonly keys: readonly Column[];
}

/** The sink's tables. What a record should have left there is the database's own word: it casts each value to its column's type. */
export class SqlDestination implements KeyedDestination {
  readonly kind = 'keyed';
  readonly #database: Database;
  readonly #options: Options;
  readonly #signal: AbortSignal;
  readonly #rehearsal: Rehearsal;
  /** By table, in the primary key's order, so that its index serves the scan. */
  readonly #keyNames = new Map<string, readonly string[]>();

  static async open(
    options: Options,
    context: ConnectorContext,
    signal: AbortSignal,
  ): Promise<SqlDestination> {
    return new SqlDestination(await connect(options.address, signal, 'read'), options, context, signal);
  }

  private constructor(database: Database, options: Options, context: ConnectorContext, signal: AbortSignal) {
    this.#database = database;
    this.#options = options;
    this.#signal = signal;
    this.#rehearsal = new Rehearsal(database, options, context, true);
  }

  async effects(records: readonly SinkRecord[]): Promise<Effect[]> {
    const byStatement = new Map<Statement, { at: number; row: readonly Cell[] }[]>();
    const effects = (await this.#rehearsal.plan(records)).map((planned, at): Effect => {
      if (planned instanceof BadRecordError) return { kind: 'refused', reason: planned.message };
      if (planned?.statement.verb === 'truncate')
        return { kind: 'truncate', target: planned.statement.table.label };
      if (planned) {
        const rows = byStatement.get(planned.statement) ?? [];
        byStatement.set(planned.statement, rows);
        rows.push({ at, row: planned.row });
      }
      return { kind: 'none' };
    });
    for (const [statement, rows] of byStatement) {
      const cast = await this.#cast(
        statement,
        rows.map(({ row }) => row),
      );
      cast.forEach((effect, place) => (effects[rows[place]?.at ?? 0] = effect));
    }
    return effects;
  }

  async *scan(target: string): AsyncGenerator<Entry[]> {
    const found = await this.#find(target);
    if (!found) return;
    const { syntax } = this.#database;
    // MySQL sorts labels by their place in the list, and compares them as text.
    const ordered = found.keys.map(({ quoted, typeName }) =>
      /^(enum|set)\(/.test(typeName) ? `concat(t.${quoted})` : `t.${quoted}`,
    );
    let condition = ordered.map((name) => `${name} is not null`).join(' and ');
    for (let limit = PAGE.firstRows; ;) {
      const entries = await this.#select(found, `${condition} order by ${ordered.join(', ')} limit ${limit}`);
      const last = entries.at(-1);
      if (last) yield entries;
      if (!last || entries.length < limit) return;
      const cells = keyCells(last.key);
      const literals = found.keys.map(({ type }, at) => syntax.literal(cells[at] ?? null, type));
      const after = ordered.reduceRight(
        (rest, name, at) => `${name} > ${literals[at]} or (${name} = ${literals[at]} and (${rest}))`,
        '1 = 0',
      );
      condition = `${ordered[0]} >= ${literals[0]} and (${after})`;
      let bytes = 0;
      for (const { cells: row } of entries) for (const text of row.values()) bytes += text.length;
      limit = Math.max(1, Math.min(PAGE.mostRows, limit * 4, Math.floor((limit * PAGE.bytes) / bytes)));
    }
  }

  async lookUp(target: string, keys: readonly string[]): Promise<Entry[]> {
    const found = await this.#find(target);
    const { syntax } = this.#database;
    const entries: Entry[] = [];
    for (let at = 0; found && at < keys.length; at += KEYS_A_QUERY) {
      const conditions = keys.slice(at, at + KEYS_A_QUERY).map((key) => {
        const cells = keyCells(key);
        return found.keys
          .map(({ quoted, type }, place) => `t.${quoted} = ${syntax.literal(cells[place] ?? null, type)}`)
          .join(' and ');
      });
      entries.push(...(await this.#select(found, conditions.join(' or '))));
    }
    return entries;
  }

  async remove(target: string, keys: readonly string[]): Promise<void> {
    const found = await this.#find(target);
    if (!found) return;
    const statement = {
      verb: 'delete',
      table: found.table,
      columns: found.keys,
      keyCount: found.keys.length,
    } as const;
    const writable = await connect(this.#options.address, this.#signal);
    try {
      await writable.transact([{ statement, rows: keys.map(keyCells) }]);
    } finally {
      await writable.close();
    }
  }

  async close(): Promise<void> {
    await this.#database.close();
  }

  /** A refused batch is halved until the bad row stands alone. */
  async #cast(statement: Statement, rows: readonly (readonly Cell[])[]): Promise<Effect[]> {
    const { verb, table, columns } = statement;
    const [target, keyNames, { syntax }] = [table.label, this.#keysOf(statement), this.#database];
    try {
      return (await this.#database.asStored({ statement, rows: [...rows] })).map((row): Effect => {
        const { key, cells } = entryOf(row, columns, keyNames, syntax);
        return verb === 'delete'
          ? { kind: 'delete', target, key }
          : { kind: 'write', target, key, cells, keeps: 'rest' };
      });
    } catch (error) {
      if (!(error instanceof BadRecordError)) throw error;
      const reason = this.#options.hidesReasons ? `table "${target}" refuses the row.` : error.message;
      if (rows.length === 1) return [{ kind: 'refused', reason }];
    }
    const middle = rows.length >> 1;
    return [
      ...(await this.#cast(statement, rows.slice(0, middle))),
      ...(await this.#cast(statement, rows.slice(middle))),
    ];
  }

  #keysOf({ verb, table, columns, keyCount }: Statement): readonly string[] {
    const names = columns
      .slice(0, keyCount)
      .toSorted(
        (a, b) =>
          (a.keyOrdinal ?? 0) - (b.keyOrdinal ?? 0) || table.columns.indexOf(a) - table.columns.indexOf(b),
      )
      .map(({ name }) => name);
    const known = this.#keyNames.get(table.label) ?? names;
    if (verb === 'insert' || known.join('\0') !== names.join('\0')) {
      throw new (verb === 'insert' ? NoKeyError : FatalError)(
        `The rows of table "${table.label}" cannot be matched with records, since it has no primary key that each record gives. Give it one, or set ${this.#options.keys.keyMode}.`,
      );
    }
    this.#keyNames.set(table.label, known);
    return known;
  }

  /** As it is now. Undefined where it is missing, or where only truncates have named it. */
  async #find(target: string): Promise<Found | undefined> {
    // Not on opening, since a replay needs `effects` to tell what is newer.
    if (this.#options.mode === 'update')
      throw new FatalError(
        'With insert.mode=update the topic does not say which rows the table has, so it cannot be verified.',
      );
    const [draft, names] = [this.#rehearsal.drafts.get(target), this.#keyNames.get(target)];
    const table = draft && names && (await this.#database.describe(draft.name));
    const keys =
      names?.flatMap((name) => table?.columns.filter((column) => column.name === name) ?? []) ?? [];
    if (table && keys.length !== names.length)
      throw new FatalError(`Table "${target}" has lost a column of its key.`);
    return table && { table, keys };
  }

  async #select({ table }: Found, rest: string): Promise<Entry[]> {
    const { syntax, ask } = this.#database;
    const texts = table.columns.map((column) => syntax.textOf(`t.${column.quoted}`, column));
    const rows = await ask(
      `select ${texts.join(', ')} from ${table.quoted} t where ${rest}`,
      `reading table "${table.label}"`,
    );
    const names = this.#keyNames.get(table.label) ?? [];
    return rows.map((row) => entryOf(row, table.columns, names, syntax));
  }
}
