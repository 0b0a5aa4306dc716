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
import { ChangeRows } from './changes/rows.js';
import { withFixedTypes } from './changes/columns.js';
import { Series } from './commit/series.js';
import { DEFAULT_FLUSH_SIZE, type Settings } from './config.js';
import type { MemoryMeter } from './format.js';
import type { Lake } from './lake.js';
import { PartitionWriter } from './partition-writer.js';
import { recordTime } from './record-time.js';
import { closingTime } from './rotation.js';
import { FileSchemas } from './schema/file-schemas.js';

/** For rows not yet on disk, over all partitions; and as much again for the open files' own bookkeeping. */
const MEMORY_BUDGET = 16 * 2 ** 20;
/** A trickle of skipped records must not cost a manifest each. */
const EMPTY_COMMIT_PAUSE_MS = 10_000;

export class LakeTask implements SinkTask {
  readonly #lake: Lake;
  readonly #settings: Settings;
  readonly #context: SinkContext;
  readonly #schemas: FileSchemas;
  readonly #changes: ChangeRows | undefined;
  readonly #timeOf: ((record: SinkRecord) => number) | undefined;
  readonly #closingTime: (now: number) => number;
  readonly #writers = new Map<TopicPartition, PartitionWriter>();
  readonly #memory: MemoryMeter = { bytes: 0 };
  /** An upper bound of the open files' retained bytes, made exact when it passes the budget. */
  #retained = 0;
  #rejections: Rejection[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(lake: Lake, settings: Settings, context: SinkContext) {
    this.#lake = lake;
    this.#settings = settings;
    this.#context = context;
    this.#schemas = new FileSchemas(settings['schema.compatibility'], context.log);
    this.#changes =
      settings['cdc.mode'] === 'apply'
        ? new ChangeRows(settings['cdc.unavailable.value.placeholder'])
        : undefined;
    this.#timeOf = recordTime(settings);
    this.#closingTime = closingTime(settings);
  }

  async open(partitions: readonly TopicPartition[], signal: AbortSignal): Promise<Offsets> {
    const resume = new Map<TopicPartition, number>();
    for (const origin of partitions) {
      signal.throwIfAborted();
      const series = await Series.open(this.#lake, origin, this.#context.connectorName);
      this.#writers.set(origin, new PartitionWriter(this.#lake, series, origin.partition, this.#memory));
      if (series.nextOffset !== undefined) resume.set(origin, series.nextOffset);
    }
    return resume;
  }

  async write(given: readonly SinkRecord[], signal: AbortSignal): Promise<void> {
    const flushSize = this.#settings['flush.size'] ?? DEFAULT_FLUSH_SIZE;
    const span = this.#settings['rotate.interval.ms'];
    const skipsTombstones = this.#settings['behavior.on.null.values'] === 'ignore';
    let tombstones = 0;
    await this.#commitOverdue(signal);
    const records = this.#changes ? this.#flatten(given, this.#changes) : given;
    this.#schemas.observe(records);

    for (const record of records) {
      const writer = this.#writerOf(record.origin);
      if (record.stored.offset < writer.nextOffset) continue;
      if (record.value === null) {
        if (skipsTombstones) tombstones++;
        else this.#refuse(record, tombstoneError());
      } else {
        const time = this.#readTime(record);
        if (time !== undefined) {
          if (this.#timeOf && writer.records > 0 && time - writer.startTime >= span) {
            await this.#commit(writer, signal);
          }
          this.#append(writer, record, time);
        }
      }
      writer.nextOffset = record.stored.offset + 1;
      if (writer.records >= flushSize) await this.#commit(writer, signal);
      if (this.#memory.bytes > MEMORY_BUDGET || this.#retained > MEMORY_BUDGET) await this.#makeRoom(signal);
    }

    await this.#sendRejections();
    if (tombstones > 0) this.#context.count('tombstones skipped', tombstones);
    this.#setTimer();
  }

  async flush(delivered: Offsets, reason: FlushReason, signal: AbortSignal): Promise<Offsets> {
    for (const [origin, offset] of delivered) {
      const writer = this.#writers.get(origin);
      if (writer) writer.nextOffset = Math.max(writer.nextOffset, offset);
    }
    await this.#commitOverdue(signal);

    const safe = new Map<TopicPartition, number>();
    for (const [origin, writer] of this.#writers) {
      if (reason === 'revoked' && !delivered.has(origin)) continue;
      // Skipped records are committed by manifest too: `open` must never resume behind the group's offset.
      const onlySkipped = writer.records === 0 && Date.now() - writer.committedAt >= EMPTY_COMMIT_PAUSE_MS;
      if (reason !== 'interval' || onlySkipped) await this.#commit(writer, signal);
      if (reason !== 'interval') this.#writers.delete(origin);
      if (writer.committedOffset !== undefined) safe.set(origin, writer.committedOffset);
    }
    this.#setTimer();
    return safe;
  }

  async close(): Promise<void> {
    clearTimeout(this.#timer);
    for (const writer of this.#writers.values()) await writer.discard();
    this.#writers.clear();
  }

  #writerOf(origin: TopicPartition): PartitionWriter {
    const writer = this.#writers.get(origin);
    if (!writer) throw new Error(`Partition ${origin.partition} of "${origin.topic}" was never opened.`);
    return writer;
  }

  /** What makes no row leaves a gap in the offsets, which the next flush passes. */
  #flatten(records: readonly SinkRecord[], changes: ChangeRows): SinkRecord[] {
    const rows: SinkRecord[] = [];
    let skipped = 0;
    for (const record of records) {
      if (record.stored.offset < this.#writerOf(record.origin).nextOffset) continue;
      try {
        const row = changes.flatten(record);
        if (row) rows.push(row);
        else skipped++;
      } catch (error) {
        this.#refuse(record, error);
      }
    }
    if (skipped > 0) this.#context.count('events with no row skipped', skipped);
    return rows;
  }

  /** Undefined if the record was refused. */
  #readTime(record: SinkRecord): number | undefined {
    try {
      return this.#timeOf?.(record) ?? 0;
    } catch (error) {
      this.#refuse(record, error);
      return undefined;
    }
  }

  #append(writer: PartitionWriter, record: SinkRecord, time: number): void {
    try {
      const schema = this.#schemas.of(record);
      this.#retained += writer.append(
        record,
        this.#changes && !record.valueSchema ? withFixedTypes(schema) : schema,
      );
    } catch (error) {
      return this.#refuse(record, error);
    }
    if (writer.records > 1) return;
    writer.startTime = time;
    writer.closesAt = this.#closingTime(Date.now());
  }

  #refuse(record: SinkRecord, error: unknown): void {
    if (!(error instanceof BadRecordError)) throw error;
    this.#rejections.push({ record, error });
  }

  async #sendRejections(): Promise<void> {
    if (this.#rejections.length > 0) await this.#context.reject(this.#rejections.splice(0));
  }

  async #commit(writer: PartitionWriter, signal: AbortSignal): Promise<void> {
    // A manifest that passed a rejected record before its dead letter was durable would lose it in a crash.
    await this.#sendRejections();
    const files = await writer.commit(signal);
    if (files > 0) this.#context.count('files written', files);
  }

  async #commitOverdue(signal: AbortSignal): Promise<void> {
    const now = Date.now();
    for (const writer of this.#writers.values())
      if (writer.closesAt <= now) await this.#commit(writer, signal);
  }

  /** Largest first, so that row groups and files stay as large as the budget allows. */
  async #makeRoom(signal: AbortSignal): Promise<void> {
    const writers = [...this.#writers.values()];
    const files = writers.flatMap((writer) => [...writer.files.values()]);
    if (this.#memory.bytes > MEMORY_BUDGET) {
      for (const file of largestFirst(files, ({ encoder }) => encoder.bufferedBytes)) {
        if (this.#memory.bytes <= MEMORY_BUDGET * 0.75) break;
        await file.spill();
      }
    }
    this.#retained = writers.reduce((sum, writer) => sum + writer.retainedBytes, 0);
    for (const writer of largestFirst(writers, ({ retainedBytes }) => retainedBytes)) {
      if (this.#retained <= MEMORY_BUDGET * 0.75) break;
      this.#retained -= writer.retainedBytes;
      await this.#commit(writer, signal);
    }
  }

  #setTimer(): void {
    clearTimeout(this.#timer);
    let due = Infinity;
    for (const writer of this.#writers.values()) {
      const waitsToSkip = writer.records === 0 && writer.nextOffset > (writer.committedOffset ?? 0);
      due = Math.min(due, waitsToSkip ? writer.committedAt + EMPTY_COMMIT_PAUSE_MS : writer.closesAt);
    }
    if (due === Infinity) return;
    const wait = Math.min(Math.max(due - Date.now(), 1), MAX_TIMER_MS);
    this.#timer = setTimeout(() => this.#context.requestFlush(), wait).unref();
  }
}

function largestFirst<T>(items: readonly T[], sizeOf: (item: T) => number): T[] {
  const sized = items.map((item) => ({ item, size: sizeOf(item) }));
  return sized.sort((a, b) => b.size - a.size).map(({ item }) => item);
}

function tombstoneError(): BadRecordError {
  return new BadRecordError(
    'the value is null (a tombstone), which a file cannot hold. To skip tombstones, set behavior.on.null.values to ignore.',
  );
}
