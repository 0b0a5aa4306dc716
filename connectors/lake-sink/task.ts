import {
  BadRecordError,
  MAX_TIMER_MS,
  type FlushReason,
  type Offsets,
  type Rejection,
  type SinkContext,
  type SinkRecord,
  type SinkTask,
  type TopicPartition,
} from '../../core/sdk/index.js';
import { Series } from './commit/series.js';
import { concurrently } from './concurrently.js';
import type { Settings } from './config.js';
import { largestFirst, MEMORY_BUDGET, type Usage } from './files/budget.js';
import type { OpenFile } from './files/open-file.js';
import { PartitionWriter } from './files/partition-writer.js';
import type { Lake } from './lake.js';
import { closingTime } from './rotation.js';
import type { LeftOut, Router, SkipReason } from './router.js';

/** A trickle of skipped records must not cost a manifest each. */
const EMPTY_COMMIT_PAUSE_MS = 10_000;
/** A flush begins no folding after this long, so that many partitions that fill a shard together take turns. */
const FOLDING_TURN_MS = 5_000;

export class LakeTask implements SinkTask {
  readonly #lake: Lake;
  readonly #router: Router;
  readonly #settings: Settings;
  readonly #context: SinkContext;
  readonly #closingTime: (now: number) => number;
  readonly #writers = new Map<TopicPartition, PartitionWriter>();
  readonly #usage: Usage = { bytes: 0, retained: 0, encoding: 0 };
  readonly #rejections: Rejection[] = [];
  readonly #skipped = new Map<SkipReason, number>();
  #timer: NodeJS.Timeout | undefined;

  constructor(lake: Lake, router: Router, settings: Settings, context: SinkContext) {
    this.#lake = lake;
    this.#router = router;
    this.#settings = settings;
    this.#context = context;
    this.#closingTime = closingTime(settings);
  }

  async open(partitions: readonly TopicPartition[], signal: AbortSignal): Promise<Offsets> {
    const resume = new Map<TopicPartition, number>();
    await concurrently(partitions, async (origin) => {
      signal.throwIfAborted();
      const series = await Series.open(this.#lake, origin, this.#context.connectorName);
      this.#writers.set(origin, new PartitionWriter(series, this.#usage));
      if (series.nextOffset !== undefined) resume.set(origin, series.nextOffset);
    });
    return resume;
  }

  async write(records: readonly SinkRecord[], signal: AbortSignal): Promise<void> {
    await this.#commitOverdue(signal);
    const fresh = records.filter(({ origin, stored }) => stored.offset >= this.#writerOf(origin).nextOffset);
    await this.#take(fresh, signal);
    // Records that make no row may end the batch.
    for (const { origin, stored } of fresh) this.#writerOf(origin).nextOffset = stored.offset + 1;
    this.#setTimer();
  }

  /** The records go into files of their own, whose names differ from all others' by their first offsets. */
  async rewrite(records: readonly SinkRecord[], signal: AbortSignal): Promise<void> {
    for (const origin of new Set(records.map((record) => record.origin))) {
      const writer = this.#writerOf(origin);
      await this.#commit(writer, signal);
      // What is not behind the position is still to come through `write`.
      const own = records.filter(
        (record) => record.origin === origin && record.stored.offset < writer.nextOffset,
      );
      const absent = new Map(own.map((record) => [record.stored.offset, record]));
      await writer.series.dropWritten(absent);
      await this.#take(
        [...absent.values()].sort((a, b) => a.stored.offset - b.stored.offset),
        signal,
      );
      await this.#commit(writer, signal);
    }
  }

  async flush(delivered: Offsets, reason: FlushReason, signal: AbortSignal): Promise<Offsets> {
    for (const [origin, offset] of delivered) {
      const writer = this.#writers.get(origin);
      if (writer) writer.nextOffset = Math.max(writer.nextOffset, offset);
    }
    const asked = [...this.#writers].filter(([origin]) => reason !== 'revoked' || delivered.has(origin));
    const now = Date.now();
    await concurrently(asked, async ([, writer]) => {
      if (reason !== 'interval' || dueAt(writer) <= now) await this.#commit(writer, signal);
    });

    const safe = new Map<TopicPartition, number>();
    for (const [origin, { series }] of asked) {
      if (series.nextOffset !== undefined) safe.set(origin, series.nextOffset);
      if (reason !== 'interval') this.#writers.delete(origin);
      else if (Date.now() - now < FOLDING_TURN_MS) await series.foldOldManifests(signal);
    }
    this.#setTimer();
    return safe;
  }

  async close(): Promise<void> {
    clearTimeout(this.#timer);
    await concurrently(this.#writers.values(), (writer) => writer.discard());
    this.#writers.clear();
    await this.#lake.store.close();
  }

  async #take(records: readonly SinkRecord[], signal: AbortSignal): Promise<void> {
    const { 'flush.size': flushSize, 'rotate.interval.ms': span, 'rotate.size.bytes': size } = this.#settings;
    const rows = this.#router.rowsOf(records, this.#leftOut);
    this.#router.observe(rows);
    for (const row of rows) {
      const writer = this.#writerOf(row.origin);
      let time: number | undefined;
      try {
        time = this.#router.timeOf(row);
      } catch (error) {
        this.#leftOut.refuse(row, error);
        continue;
      }
      if (span > 0 && time !== undefined && time - (writer.startTime ?? time) >= span)
        await this.#commit(writer, signal);
      const file = this.#append(writer, row, time);
      writer.nextOffset = Math.max(writer.nextOffset, row.stored.offset + 1);
      const isFull = size !== undefined && file?.mayHaveReached(size) && (await file.hasReached(size));
      if (isFull || writer.records >= flushSize) await this.#commit(writer, signal);
      if (this.#usage.bytes > MEMORY_BUDGET || this.#usage.retained > MEMORY_BUDGET)
        await this.#makeRoom(signal);
    }

    await this.#sendRejections();
    for (const [reason, count] of this.#skipped) this.#context.count(reason, count);
    this.#skipped.clear();
  }

  /** Undefined if the record was refused. */
  #append(writer: PartitionWriter, row: SinkRecord, time: number | undefined): OpenFile | undefined {
    try {
      const file = writer.append(row, this.#router.place(row, time));
      writer.startTime ??= time;
      if (writer.records === 1) writer.closesAt = this.#closingTime(Date.now());
      return file;
    } catch (error) {
      this.#leftOut.refuse(row, error);
      return undefined;
    }
  }

  readonly #leftOut: LeftOut = {
    skip: (_, reason) => void this.#skipped.set(reason, (this.#skipped.get(reason) ?? 0) + 1),
    refuse: (record, error) => {
      if (!(error instanceof BadRecordError)) throw error;
      this.#rejections.push({ record, error });
    },
  };

  #writerOf(origin: TopicPartition): PartitionWriter {
    const writer = this.#writers.get(origin);
    if (!writer) throw new Error(`Partition ${origin.partition} of "${origin.topic}" was never opened.`);
    return writer;
  }

  async #sendRejections(): Promise<void> {
    if (this.#rejections.length > 0) await this.#context.reject(this.#rejections.splice(0));
  }

  /** Partitions may be committed side by side only between batches, when no rejection is waiting. */
  async #commit(writer: PartitionWriter, signal: AbortSignal): Promise<void> {
    // A manifest that passed a rejected record before its dead letter was durable would lose it in a crash.
    await this.#sendRejections();
    const sizes = await writer.commit(signal);
    if (sizes.length === 0) return;
    this.#context.count('files written', sizes.length);
    this.#context.wroteFiles?.(sizes.reduce((sum, bytes) => sum + bytes, 0));
  }

  async #commitOverdue(signal: AbortSignal): Promise<void> {
    const now = Date.now();
    const overdue = [...this.#writers.values()].filter(({ closesAt }) => closesAt <= now);
    if (overdue.length > 0) await concurrently(overdue, (writer) => this.#commit(writer, signal));
  }

  /** Largest first, so that row groups and files stay as large as the budget allows. */
  async #makeRoom(signal: AbortSignal): Promise<void> {
    const [usage, writers] = [this.#usage, [...this.#writers.values()]];
    if (usage.bytes > MEMORY_BUDGET) {
      const buffers = writers.flatMap((writer) => writer.buffers);
      for (const buffer of largestFirst(buffers, ({ bufferedBytes }) => bufferedBytes)) {
        if (usage.bytes <= MEMORY_BUDGET * 0.75) break;
        await buffer.spill();
      }
    }
    usage.retained = writers.reduce((sum, writer) => sum + writer.retainedBytes, 0);
    // Short of the budget itself, so that this sum is not made again at the very next record.
    if (usage.retained <= MEMORY_BUDGET * 0.9) return;
    for (const writer of largestFirst(writers, ({ retainedBytes }) => retainedBytes)) {
      if (usage.retained <= MEMORY_BUDGET * 0.75) break;
      usage.retained -= writer.retainedBytes;
      await this.#commit(writer, signal);
    }
  }

  #setTimer(): void {
    clearTimeout(this.#timer);
    let due = Infinity;
    for (const writer of this.#writers.values()) due = Math.min(due, dueAt(writer));
    if (due === Infinity) return;
    const wait = Math.min(Math.max(due - Date.now(), 1), MAX_TIMER_MS);
    this.#timer = setTimeout(() => this.#context.requestFlush(), wait).unref();
  }
}

/** Skipped records are committed by manifest too: `open` must never resume behind the group's offset. */
function dueAt(writer: PartitionWriter): number {
  return writer.records === 0 && writer.isAhead
    ? writer.committedAt + EMPTY_COMMIT_PAUSE_MS
    : writer.closesAt;
}
