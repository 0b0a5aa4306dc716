import { setImmediate } from 'node:timers/promises';
import {
  BadRecordError,
  type SinkContext,
  type SinkRecord,
  type TopicPartition,
} from '../../core/sdk/index.js';
import type { Options } from './config/options.js';
import { type Database, type Statement, Unmatched } from './database.js';
import { stepsOf } from './steps.js';
import type { StoredOffsets } from './stored-offsets.js';
import type { Cell } from './values/column-type.js';

type Place = Pick<SinkRecord, 'origin' | 'stored'>;

export interface RowItem extends Place {
  readonly statement: Statement;
  readonly row: readonly Cell[];
  /** For the same row, where the statement finds none to update. */
  readonly otherwise: Statement | undefined;
}

/** A bad record waits its turn, so that a task which does not tolerate it stops exactly there. */
export interface BadItem extends Place {
  readonly error: BadRecordError;
}

const MAX_WAITING_BYTES = 4 << 20;
const [ITEM_BYTES, CELL_BYTES] = [200, 24];
/** Each batch keeps its whole fetch in memory, however few of its records are left. */
const BATCH_BYTES = MAX_WAITING_BYTES / 32;

/** Commits one transaction at a time in the background, while the rows of the next gather. */
export class Writer {
  /** For each partition, the offset before which every record is in the database or is a dead letter. */
  readonly landed = new Map<TopicPartition, number>();
  readonly #database: Database;
  readonly #offsets: StoredOffsets | undefined;
  readonly #context: SinkContext;
  readonly #options: Options;
  #waiting: (RowItem | BadItem)[] = [];
  #bytes = 0;
  /** Once rejected it stays, so that nothing is written after a failure. */
  #running: Promise<void> | undefined;
  #failed = false;

  constructor(
    database: Database,
    offsets: StoredOffsets | undefined,
    context: SinkContext,
    options: Options,
  ) {
    this.#database = database;
    this.#offsets = offsets;
    this.#context = context;
    this.#options = options;
  }

  get mustWait(): boolean {
    return this.#failed || this.#bytes >= MAX_WAITING_BYTES;
  }

  add(item: RowItem | BadItem): void {
    const { key, value } = item.stored;
    const cells = 'row' in item ? item.row.length : 0;
    this.#waiting.push(item);
    this.#bytes += ITEM_BYTES + cells * CELL_BYTES + (key?.length ?? 0) + (value?.length ?? 0);
  }

  /** Sets off what was added, and waits while too much is queued. */
  async send(): Promise<void> {
    if (this.#waiting.length > 0) this.#bytes += BATCH_BYTES;
    // A turn of the event loop hears the server's answer, so that it is not left idle while a whole fetch is encoded.
    if (this.#running) await setImmediate();
    this.#start();
    while (this.mustWait) await this.#running;
  }

  async drain(): Promise<void> {
    this.#start();
    while (this.#running) await this.#running;
  }

  #start(): void {
    if (this.#running || this.#waiting.length === 0) return;
    const items = this.#waiting;
    this.#waiting = [];
    this.#bytes = 0;
    this.#running = this.#land(items).then(() => {
      this.#running = undefined;
      this.#start();
    });
    this.#running.catch(() => {
      this.#failed = true;
      this.#context.requestFlush();
    });
  }

  async #land(items: readonly (RowItem | BadItem)[]): Promise<void> {
    let rows: RowItem[] = [];
    const bad: BadItem[] = [];
    for (const item of items) {
      if ('error' in item) {
        if (rows.length > 0) await this.#commit(rows);
        rows = [];
        bad.push(item);
      } else {
        if (bad.length > 0) await this.#reject(bad.splice(0));
        rows.push(item);
      }
    }
    await (bad.length > 0 ? this.#reject(bad) : this.#commit(rows));
  }

  /** A refused batch is halved until the bad row stands alone, so one in n costs about 2 log n transactions. */
  async #commit(items: readonly RowItem[]): Promise<void> {
    // What a refused batch left in such a table would be written again by its halves.
    if (items.length > 1 && items.some(({ statement }) => statement.table.lacksTransactions)) {
      for (const item of items) await this.#commit([item]);
      return;
    }
    const reached = reachedBy(items);
    try {
      await this.#database.transact([
        ...stepsOf(items, this.#options.statementRows),
        ...(this.#offsets?.steps(reached) ?? []),
      ]);
      return this.#note(reached);
    } catch (error) {
      this.#offsets?.throwIfFenced(error);
      if (!(error instanceof BadRecordError)) throw error;
      const [first] = items;
      if (first && items.length === 1) return this.#refused(first, error);
    }
    const middle = items.length >> 1;
    await this.#commit(items.slice(0, middle));
    await this.#commit(items.slice(middle));
  }

  async #refused(item: RowItem, error: BadRecordError): Promise<void> {
    const { origin, stored, otherwise, statement } = item;
    if (!(error instanceof Unmatched)) {
      const hidden = `table "${statement.table.label}" refused the row. To see why, set trim.sensitive.log=false.`;
      return this.#reject([
        { origin, stored, error: this.#options.hidesReasons ? new BadRecordError(hidden) : error },
      ]);
    }
    const what = `has the placeholder for a value that its source did not send, and table "${statement.table.label}" has no row to keep that value from.`;
    const cure = 'Set REPLICA IDENTITY FULL on the source table, and snapshot it again.';
    if (!otherwise)
      return this.#reject([{ origin, stored, error: new BadRecordError(`the row ${what} ${cure}`) }]);
    // A replay meets this for a row that is deleted a little later, so it cannot be an error.
    this.#context.log.warnOnce(what, `A row ${what} It was written without that value. ${cure}`);
    this.#context.count('rows written without a value', 1);
    await this.#commit([{ ...item, statement: otherwise, otherwise: undefined }]);
  }

  async #reject(items: readonly BadItem[]): Promise<void> {
    await this.#context.reject(items.map(({ error, ...record }) => ({ record, error })));
    this.#note(reachedBy(items));
  }

  #note(reached: ReadonlyMap<TopicPartition, number>): void {
    for (const [partition, offset] of reached) this.landed.set(partition, offset);
  }
}

function reachedBy(items: readonly Place[]): Map<TopicPartition, number> {
  const reached = new Map<TopicPartition, number>();
  items.forEach(({ origin, stored }, at) => {
    if (items[at + 1]?.origin !== origin) reached.set(origin, stored.offset + 1);
  });
  return reached;
}
