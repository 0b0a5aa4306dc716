import {
  type FlushReason,
  MAX_TIMER_MS,
  type Offsets,
  type SinkContext,
  type SinkRecord,
  type SinkTask,
  type TopicPartition,
} from '../../core/sdk/index.js';
import type { Catalog } from './catalog/catalog.js';
import type { Settings } from './config.js';
import { type Router, router } from './routing.js';
import { Batch } from './write/batch.js';

/**
 * An offset is called safe only when every table has the rows below it, so resuming from the group's offset leaves
 * no gap. Each table holds its own offsets and skips what it has, so that makes no duplicate either.
 */
export class IcebergTask implements SinkTask {
  readonly #catalog: Catalog;
  readonly #settings: Settings;
  readonly #context: SinkContext;
  readonly #route: Router;
  /** The tables that get every record, and so can say where to resume. With routing, none does. */
  readonly #fullTables: readonly string[];
  /** For each owned partition, the offset after all that has been taken, and after all that is committed. */
  readonly #positions = new Map<TopicPartition, number>();
  readonly #safe = new Map<TopicPartition, number>();
  readonly #ends = new WeakMap<TopicPartition, number>();
  #batch: Batch;
  #due: { readonly at: number; readonly timer: NodeJS.Timeout } | undefined;

  constructor(catalog: Catalog, settings: Settings, context: SinkContext) {
    this.#catalog = catalog;
    this.#settings = settings;
    this.#context = context;
    this.#route = router(settings);
    this.#fullTables = settings['iceberg.tables.route-field'] ? [] : (settings['iceberg.tables'] ?? []);
    this.#batch = this.#newBatch();
  }

  async open(partitions: readonly TopicPartition[], _signal: AbortSignal, ends?: Offsets): Promise<Offsets> {
    for (const [origin, end] of ends ?? []) this.#ends.set(origin, end);
    // The last owners have committed since these tables were read.
    await this.#batch.refresh();
    const writers = [];
    for (const name of this.#settings['iceberg.tables'] ?? []) writers.push(await this.#batch.writer(name));
    const resume = new Map<TopicPartition, number>();
    if (this.#fullTables.length === 0) return resume;
    for (const origin of partitions) {
      const least = Math.min(...writers.map((writer) => writer.committed(origin) ?? -1));
      if (least < 0) continue;
      resume.set(origin, least);
      this.#safe.set(origin, least);
    }
    return resume;
  }

  async write(records: readonly SinkRecord[], signal: AbortSignal): Promise<void> {
    await this.#batch.add(records, false, signal);
    for (const { origin, stored } of records) this.#positions.set(origin, stored.offset + 1);
    this.#startInterval();
    if (this.#batch.isFull) this.#context.requestFlush();
  }

  async flush(delivered: Offsets, reason: FlushReason, signal: AbortSignal): Promise<Offsets> {
    for (const [origin, offset] of delivered) {
      if (offset <= (this.#positions.get(origin) ?? this.#safe.get(origin) ?? 0)) continue;
      this.#positions.set(origin, offset);
      this.#startInterval();
    }
    // Files mix the rows of all partitions, so one that leaves takes the others' commit with it.
    const isDue =
      reason !== 'interval' || this.#batch.isFull || performance.now() >= (this.#due?.at ?? Infinity);
    if (isDue) await this.#commit(signal);
    else if (this.#due) this.#wakeAt(this.#due.at);

    const safe = new Map(
      [...delivered].map(([origin, offset]) => [origin, Math.min(offset, this.#safe.get(origin) ?? -1)]),
    );
    for (const [origin, offset] of safe) if (offset < 0) safe.delete(origin);
    if (reason !== 'interval') for (const origin of delivered.keys()) this.#safe.delete(origin);
    return safe;
  }

  async rewrite(records: readonly SinkRecord[], signal: AbortSignal): Promise<void> {
    await this.#batch.add(records, true, signal);
    await this.#commit(signal);
  }

  async close(): Promise<void> {
    clearTimeout(this.#due?.timer);
    try {
      await this.#batch.discard();
    } finally {
      await this.#catalog.close();
    }
  }

  async #commit(signal: AbortSignal): Promise<void> {
    // `open` must never resume behind the group's offset, so these tables also pass the records that made no row.
    if (this.#positions.size > 0) for (const name of this.#fullTables) await this.#batch.writer(name);
    await this.#batch.commit(this.#positions, this.#fullTables.length > 0, signal);
    for (const [origin, offset] of this.#positions) this.#safe.set(origin, offset);
    this.#positions.clear();
    clearTimeout(this.#due?.timer);
    this.#due = undefined;
    this.#batch = this.#newBatch();
    await this.#catalog.release();
  }

  #newBatch(): Batch {
    return new Batch(this.#catalog, this.#settings, this.#context, this.#route, this.#ends);
  }

  #startInterval(): void {
    if (!this.#due) this.#wakeAt(performance.now() + this.#settings['iceberg.control.commit.interval-ms']);
  }

  /** A timer may fire a moment early, so each flush that comes too soon sets it again. */
  #wakeAt(at: number): void {
    clearTimeout(this.#due?.timer);
    const wait = Math.min(Math.ceil(at - performance.now()), MAX_TIMER_MS);
    this.#due = { at, timer: setTimeout(() => this.#context.requestFlush(), Math.max(wait, 1)).unref() };
  }
}
