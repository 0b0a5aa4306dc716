import { randomUUID } from 'node:crypto';
import {
  BadRecordError,
  FatalError,
  type Offsets,
  type TopicPartition,
  TransientError,
} from '../../core/sdk/index.js';
import type { Options } from './config/options.js';
import { connect } from './connect.js';
import { type Database, type Statement, type Step, type Table, Unmatched } from './database.js';
import { createTable, type NewColumn } from './tables/ddl.js';
import { findColumn, tableNameOf } from './tables/names.js';
import type { Cell } from './values/column-type.js';

const TEXT = { kind: 'string' } as const;
const KEY = ['connector', 'topic_id', 'partition_no'];
const COLUMNS: readonly NewColumn[] = [
  { name: 'connector', meaning: TEXT, isKey: true },
  { name: 'topic_id', meaning: TEXT, isKey: true },
  { name: 'partition_no', meaning: { kind: 'int32' }, isKey: true },
  { name: 'topic', meaning: TEXT },
  { name: 'next_offset', meaning: { kind: 'int64' } },
  { name: 'owner', meaning: TEXT },
];

/**
 * A connector's offsets, in a table beside its rows. A task marks a partition's row as its own, and each of its
 * transactions moves the offset only where that mark stands. So a task that has lost the partition commits nothing.
 */
export class StoredOffsets {
  readonly #database: Database;
  readonly #table: Table;
  readonly #connector: string;
  readonly #owner = randomUUID();
  readonly #advance: Statement;

  /** Undefined where the sink keeps no offsets. */
  static async open(
    database: Database,
    options: Options,
    connector: string,
  ): Promise<StoredOffsets | undefined> {
    if (options.offsetsTable === undefined) return undefined;
    const keys = { ...options.keys, table: 'offsets.table.name' };
    const name = tableNameOf(options.offsetsTable.split('.'), database.syntax, { ...options, keys });
    const table = (await database.describe(name)) ?? (await createTable(database, name, COLUMNS));
    if (table.lacksTransactions)
      throw new FatalError(`Table "${table.label}" needs an engine with transactions. (offsets.table.name)`);
    return new StoredOffsets(database, table, connector);
  }

  private constructor(database: Database, table: Table, connector: string) {
    this.#database = database;
    this.#table = table;
    this.#connector = connector;
    const update = this.#statement('update', [...KEY, 'owner'], ['next_offset']);
    this.#advance = { ...update, mustMatch: true };
  }

  /** Takes the partitions over, and says where they stand. An earlier owner's open transaction ends first, or fails. */
  async claim(partitions: readonly TopicPartition[]): Promise<Offsets> {
    const rows = partitions.map((each) => [...this.#keyOf(each), each.topic, this.#owner]);
    await this.#transact([{ statement: this.#statement('upsert', KEY, ['topic', 'owner']), rows }]);
    const { syntax } = this.#database;
    const [connector, owner] = [this.#connector, this.#owner].map((text) =>
      syntax.literal(text, { family: 'text' }),
    );
    const stored = await this.#database.ask(
      `select topic_id, partition_no, next_offset from ${this.#table.quoted}
       where connector = ${connector} and owner = ${owner} and next_offset is not null`,
      `reading offsets from table "${this.#table.label}"`,
    );
    const offsets = new Map(stored.map(([id, partition, offset]) => [`${id} ${partition}`, Number(offset)]));
    return new Map(
      partitions.flatMap((each) => {
        const offset = offsets.get(`${each.topicId} ${each.partition}`);
        return offset === undefined ? [] : [[each, offset]];
      }),
    );
  }

  /** What a transaction adds to reach these offsets. */
  steps(reached: Offsets): Step[] {
    const rows = [...reached].map(([each, offset]) => [...this.#keyOf(each), this.#owner, BigInt(offset)]);
    return rows.length === 0 ? [] : [{ statement: this.#advance, rows }];
  }

  /** For offsets that no row carries: those of records that were filtered, passed over or rejected. */
  async advance(reached: Offsets): Promise<void> {
    if (reached.size > 0) await this.#transact(this.steps(reached));
  }

  async replace(offsets: ReadonlyMap<TopicPartition, number | null>): Promise<void> {
    const rows = [...offsets].map(([each, offset]) => [
      ...this.#keyOf(each),
      ...[each.topic, this.#owner, offset === null ? null : BigInt(offset)],
    ]);
    const statement = this.#statement('upsert', KEY, ['topic', 'owner', 'next_offset']);
    if (rows.length > 0) await this.#transact([{ statement, rows }]);
  }

  throwIfFenced(error: unknown): void {
    if (!(error instanceof Unmatched) || error.statement !== this.#advance) return;
    throw new TransientError(
      `Another task has taken over a partition in table "${this.#table.label}", so this one's transaction was rolled back.`,
    );
  }

  async #transact(steps: readonly Step[]): Promise<void> {
    try {
      await this.#database.transact(steps);
    } catch (error) {
      this.throwIfFenced(error);
      throw error instanceof BadRecordError
        ? new FatalError(`Offsets cannot be stored: ${error.message}`)
        : error;
    }
  }

  #keyOf({ topicId, partition }: TopicPartition): Cell[] {
    return [this.#connector, topicId, BigInt(partition)];
  }

  #statement(verb: Statement['verb'], keys: readonly string[], others: readonly string[]): Statement {
    const table = this.#table;
    const columns = [...keys, ...others].map((name) => {
      const column = findColumn(table, name);
      if (column) return column;
      throw new FatalError(
        `Table "${table.label}" has no column "${name}". Name another in offsets.table.name.`,
      );
    });
    return { verb, table, columns, keyCount: keys.length };
  }
}

export async function alterOffsets(
  options: Options,
  connector: string,
  offsets: ReadonlyMap<TopicPartition, number | null>,
  signal: AbortSignal,
): Promise<void> {
  if (options.offsetsTable === undefined) return;
  const database = await connect(options.address, signal);
  try {
    await (await StoredOffsets.open(database, options, connector))?.replace(offsets);
  } finally {
    await database.close();
  }
}
