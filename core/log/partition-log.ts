import path from 'node:path';
import pLimit from 'p-limit';
import { AT, type Batch, type BatchHeader, writeInt64 } from './batch/header.js';
import type { CleanedSegment } from './compaction/job.js';
import { commitSwap, finishSwaps } from './compaction/swap.js';
import {
  asError,
  DamagedLogError,
  DiskFullError,
  hasCode,
  OffsetOutOfRangeError,
  PartitionOfflineError,
} from './errors.js';
import { mustRoll, type SegmentSpan } from './policy.js';
import {
  type ActiveSegment,
  type Checkpoint,
  newActiveSegment,
  recover,
  type Recovered,
} from './recovery.js';
import { type LogHome, Segment } from './segment.js';
import { lastAtMost } from './segment-index.js';
import { Watermark } from './watermark.js';

const NOTHING = Buffer.alloc(0);

export interface Appended {
  readonly baseOffset: number;
  readonly endOffset: number;
}

interface PendingAppend {
  readonly batches: readonly Batch[];
  resolve(appended: Appended): void;
  reject(error: Error): void;
}

export interface SegmentView extends SegmentSpan {
  readonly segment: Segment;
}

/**
 * One partition on disk. Everything that changes its files runs in one lane, in turn; reads run beside it.
 * Readers see only what is below the high watermark, and every closed segment is wholly below it.
 */
export class PartitionLog {
  readonly home: LogHome;
  /** What compaction knows of this log; kept in its checkpoint. */
  compaction: Pick<Checkpoint, 'cleanedTo' | 'tombstonesDueAt'>;
  readonly #lane = pLimit(1);
  readonly #watermark: Watermark;
  readonly #watchers = new Set<() => void>();
  readonly #closed: Segment[];
  #active: ActiveSegment;
  #endOffset: number;
  #deletedTo: number;
  #size = 0;
  #pending: PendingAppend[] = [];
  #offline: PartitionOfflineError | undefined;

  private constructor(home: LogHome, { closed, active, endOffset }: Recovered, checkpoint: Checkpoint) {
    this.home = home;
    this.compaction = { cleanedTo: checkpoint.cleanedTo, tombstonesDueAt: checkpoint.tombstonesDueAt };
    this.#deletedTo = checkpoint.startOffset ?? 0;
    this.#closed = closed;
    this.#active = active;
    this.#endOffset = endOffset;
    this.#watermark = new Watermark(home.storage, endOffset, {
      advanced: () => this.#notify(),
      syncFailed: (error) =>
        this.takeOffline(`fsync failed (${error.message}). Check the disk, then restart`),
    });
    this.#grow(closed.reduce((total, { size }) => total + size, active.segment.size));
  }

  /** Throws a DamagedLogError, and changes nothing, if what had been synced is not all there. */
  static async open(home: LogHome, checkpoint: Checkpoint = { recoveryPoint: 0 }): Promise<PartitionLog> {
    return new PartitionLog(home, await recover(home, checkpoint), checkpoint);
  }

  get startOffset(): number {
    return Math.max(this.#deletedTo, (this.#closed[0] ?? this.#active.segment).baseOffset);
  }

  get lastStableOffset(): number {
    return this.highWatermark;
  }

  async abortedTransactions(
    fromOffset: number,
    toOffset: number,
  ): Promise<{ producerId: number; firstOffset: number }[]> {
    return fromOffset < toOffset ? [] : [];
  }

  /** Hides the records below `offset`. It lasts once the checkpoint is saved; retention frees the segments. */
  deleteBefore(offset: number): void {
    if (offset < 0 || offset > this.highWatermark) {
      throw new OffsetOutOfRangeError(
        `Offset ${offset} is not in ${this.#name}, which ends at ${this.highWatermark}.`,
      );
    }
    this.#deletedTo = Math.max(this.#deletedTo, offset);
  }

  get highWatermark(): number {
    return this.#watermark.offset;
  }

  get size(): number {
    return this.#size;
  }

  get offline(): PartitionOfflineError | undefined {
    return this.#offline;
  }

  get checkpoint(): Checkpoint {
    const { indexSaved, segment } = this.#active;
    return {
      recoveryPoint: this.highWatermark,
      startOffset: this.#deletedTo || undefined,
      cleanSize: indexSaved ? segment.size : undefined,
      ...this.compaction,
    };
  }

  /** Oldest first; the last is the active one. */
  segments(): SegmentView[] {
    return [...this.#closed, this.#active.segment].map((segment, index, all) => ({
      segment,
      baseOffset: segment.baseOffset,
      endOffset: all[index + 1]?.baseOffset ?? this.#endOffset,
      size: segment.size,
    }));
  }

  /**
   * Gives checked batches their offsets, in the order of the calls, and writes them all or none.
   * They are not yet durable when this resolves: see `durable`.
   */
  append(batches: readonly Batch[]): Promise<Appended> {
    return new Promise((resolve, reject) => {
      if (this.#pending.push({ batches, resolve, reject }) === 1) void this.#lane(() => this.#drain());
    });
  }

  /** Resolves when every offset below `endOffset` has been synced. */
  durable(endOffset: number): Promise<void> {
    return this.#watermark.reached(endOffset);
  }

  /** Whole batches as stored, starting with the one that holds `offset`. Empty at the high watermark. */
  async read(
    offset: number,
    maxBytes: number,
    isolation: 'committed' | 'uncommitted' = 'uncommitted',
  ): Promise<Buffer> {
    for (;;) {
      if (this.#offline) throw this.#offline;
      if (offset < this.startOffset || offset > this.#endOffset) {
        const range = `${this.startOffset} and ends at ${this.highWatermark}`;
        throw new OffsetOutOfRangeError(
          `Offset ${offset} is not in ${this.#name}, which starts at ${range}.`,
        );
      }
      const endOffset = isolation === 'committed' ? this.lastStableOffset : this.highWatermark;
      if (offset >= endOffset) return NOTHING;
      const segment = this.#segmentOf(offset);
      try {
        const bytes = await segment.read(offset, { maxBytes, endOffset });
        if (!segment.retired) return bytes;
      } catch (error) {
        if (!segment.retired) throw this.judge(error);
      }
      // Retention or compaction took the segment away; the lane is free once it has finished.
      await this.#lane(() => {});
    }
  }

  /** Calls back whenever the high watermark moves or the log goes offline, until the result is called. */
  watch(watcher: () => void): () => void {
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }

  /** Closes the active segment if its time is up, which no append would do on a quiet partition. */
  rollIfOld(): Promise<void> {
    return this.#change(async () => {
      if (this.#mustRoll(this.#active.segment.size, this.#endOffset)) await this.#roll();
    });
  }

  /** Removes the oldest segment, unless it has grown since it was judged. Returns whether it did. */
  removeOldest({ segment, size }: SegmentView): Promise<boolean> {
    return this.#change(async () => {
      if (segment !== (this.#closed[0] ?? this.#active.segment) || segment.size !== size || size === 0)
        return false;
      // The next segment's name is what keeps the log's end offset, so it comes first.
      if (segment === this.#active.segment) await this.#roll();
      this.#closed.shift();
      this.#grow(-size);
      await segment.remove();
      await this.home.storage.syncing(() => this.home.storage.disk.syncDir(this.home.dir));
      return true;
    });
  }

  /** Puts a compacted segment in the place of those it was made from. */
  swapIn(cleaned: CleanedSegment): Promise<void> {
    return this.#change(async () => {
      const { disk, files } = this.home.storage;
      const old = this.#closed.filter(
        ({ baseOffset }) => baseOffset >= cleaned.baseOffset && baseOffset < cleaned.endOffset,
      );
      for (const segment of old) {
        segment.retired = true;
        files.forget(segment);
      }
      try {
        await commitSwap(disk, this.home.dir, cleaned);
        await finishSwaps(disk, this.home.dir);
      } catch (error) {
        throw this.takeOffline(
          `compaction could not replace its files (${asError(error).message}). Restart to finish it`,
        );
      }
      const segment = new Segment(this.home, cleaned.baseOffset, cleaned.size);
      const at = this.#closed.findIndex(({ baseOffset }) => baseOffset === cleaned.baseOffset);
      this.#closed.splice(at, old.length, segment);
      this.#grow(old.reduce((change, { size }) => change - size, cleaned.size));
      await segment.writeIndex(cleaned.index);
    });
  }

  /** Takes the partition offline if this error shows damage, and returns the error to throw. */
  judge(error: unknown): Error {
    if (!(error instanceof DamagedLogError)) return asError(error);
    return this.takeOffline(`${error.message}. Its files are left as they are; restore them from a backup`);
  }

  takeOffline(reason: string): PartitionOfflineError {
    if (this.#offline) return this.#offline;
    const error = this.#stop(`Partition ${this.#name} is offline: ${reason}.`);
    this.home.storage.report.error(error.message);
    return error;
  }

  /** Finishes the appends already made, and saves the index so that the next start need not read the log. */
  close(): Promise<void> {
    return this.#lane(async () => {
      try {
        if (!this.#offline) await this.#seal();
      } catch (error) {
        this.home.storage.report.warn(
          `${this.#name} will be checked at the next start: ${asError(error).message}`,
        );
      }
      if (!this.#offline) this.#stop(`Partition ${this.#name} is closed.`);
      for (const { segment } of this.segments()) this.home.storage.files.forget(segment);
      this.#grow(-this.#size);
    });
  }

  get #name(): string {
    return path.basename(this.home.dir);
  }

  #segmentOf(offset: number): Segment {
    if (offset >= this.#active.segment.baseOffset) return this.#active.segment;
    const at = lastAtMost(this.#closed.length, (index) => this.#closed[index]?.baseOffset, offset);
    return this.#closed[at] ?? this.#active.segment;
  }

  #change<T>(work: () => Promise<T>): Promise<T> {
    return this.#lane(() => (this.#offline ? Promise.reject(this.#offline) : work()));
  }

  async #drain(): Promise<void> {
    let waiting = this.#pending;
    this.#pending = [];
    try {
      while (waiting.length > 0) {
        if (this.#offline) throw this.#offline;
        const count = this.#countThatFit(waiting);
        if (count === 0) await this.#roll();
        else await this.#write(waiting.slice(0, count));
        waiting = waiting.slice(count);
      }
    } catch (error) {
      const full = hasCode(error, 'ENOSPC', 'EDQUOT');
      const failure = full
        ? new DiskFullError(`The disk that holds ${this.home.dir} is full.`)
        : asError(error);
      for (const append of waiting) append.reject(failure);
    }
  }

  #countThatFit(appends: readonly PendingAppend[]): number {
    let size = this.#active.segment.size;
    let endOffset = this.#endOffset;
    for (const [count, { batches }] of appends.entries()) {
      const isFirst = size === 0;
      for (const { header } of batches) {
        size += header.size;
        endOffset += header.lastOffset - header.baseOffset + 1;
      }
      if (!isFirst && this.#mustRoll(size, endOffset)) return count;
    }
    return appends.length;
  }

  #mustRoll(size: number, endOffset: number): boolean {
    const now = this.home.storage.now();
    const { segment, startedAt } = this.#active;
    const grown = { baseOffset: segment.baseOffset, endOffset, size };
    return size > 0 && mustRoll(this.home.config(), startedAt ?? now, grown, now);
  }

  async #write(appends: readonly PendingAppend[]): Promise<void> {
    const active = this.#active;
    const chunks: Buffer[] = [];
    const headers: BatchHeader[] = [];
    let endOffset = this.#endOffset;
    const results = appends.map((append) => {
      const baseOffset = endOffset;
      for (const { header, bytes } of append.batches) {
        const lastOffset = endOffset + header.lastOffset - header.baseOffset;
        writeInt64(bytes, endOffset, AT.baseOffset);
        chunks.push(bytes);
        headers.push({ ...header, baseOffset: endOffset, lastOffset });
        endOffset = lastOffset + 1;
      }
      return { append, baseOffset, endOffset };
    });

    const lease = await this.home.storage.files.lease(active.segment);
    try {
      await lease.file.write(chunks, active.segment.size);
    } catch (error) {
      // Part of it may be in the file, where the next append or a recovery would take it for data.
      await lease.file.truncate(active.segment.size).catch((cause: unknown) => {
        this.takeOffline(
          `a failed write could not be undone (${asError(cause).message}). Check the disk, then restart`,
        );
      });
      lease.release();
      throw this.#offline ?? error;
    }

    const { indexIntervalBytes } = this.home.config();
    for (const header of headers) {
      active.index.add(header, active.segment.size, indexIntervalBytes);
      active.segment.size += header.size;
      this.#grow(header.size);
    }
    active.startedAt ??= this.home.storage.now();
    active.indexSaved = false;
    this.#endOffset = endOffset;
    this.#watermark.written(endOffset, lease);
    for (const { append, ...appended } of results) append.resolve(appended);
  }

  async #seal(): Promise<void> {
    await this.durable(this.#endOffset);
    if (!this.#active.indexSaved) await this.#active.segment.writeIndex(this.#active.index.toFiles());
    this.#active.indexSaved = true;
  }

  async #roll(): Promise<void> {
    await this.#seal();
    try {
      const next = await newActiveSegment(this.home, this.#endOffset);
      this.#closed.push(this.#active.segment);
      this.#active = next;
    } catch (error) {
      // The new file may exist, and would claim any offsets that the old segment went on to take.
      await new Segment(this.home, this.#endOffset, 0).remove().catch((cause: unknown) => {
        this.takeOffline(
          `a failed roll could not be undone (${asError(cause).message}). Check the disk, then restart`,
        );
      });
      throw error;
    }
  }

  #grow(bytes: number): void {
    this.#size += bytes;
    this.home.storage.usedBytes += bytes;
  }

  #stop(message: string): PartitionOfflineError {
    this.#offline = new PartitionOfflineError(message);
    this.#watermark.fail(this.#offline);
    this.#notify();
    return this.#offline;
  }

  #notify(): void {
    for (const watcher of [...this.#watchers]) watcher();
  }
}
