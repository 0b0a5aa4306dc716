import { hash } from 'node:crypto';
import { decodeBatch } from '../batch/decode.js';
import { rewriteBatch } from '../batch/encode.js';
import { ATTRIBUTE, type Batch, readHeader } from '../batch/header.js';
import type { LogRecord } from '../batch/record.js';
import type { Disk } from '../disk.js';
import { CorruptBatchError, DamagedLogError } from '../errors.js';
import { mergeGroups, type SegmentSpan } from '../policy.js';
import { scanBatches } from '../scan.js';
import { segmentFile } from '../segment-files.js';
import { SegmentIndex } from '../segment-index.js';
import type { CleanedSegment, CompactionJob, CompactionResult, Compactor } from './job.js';
import { CLEANED } from './swap.js';

/** A hash is 44 characters, so it cannot be mistaken for a short key. */
function keyId(key: Buffer): string {
  return key.length < 44 ? key.toString('latin1') : hash('sha256', key, 'base64');
}

/** One pass: note each key's latest offset in the part not yet compacted, then drop what those supersede. */
class Pass {
  readonly #disk: Disk;
  readonly #job: CompactionJob;
  readonly #latest = new Map<string, number>();
  #cleanedTo: number;
  #tombstonesDueAt = Infinity;

  constructor(disk: Disk, job: CompactionJob) {
    this.#disk = disk;
    this.#job = job;
    this.#cleanedTo = job.cleanedTo;
  }

  async run(swapIn: (cleaned: CleanedSegment) => Promise<void>): Promise<CompactionResult> {
    await this.#mapKeys();
    const covered = this.#job.segments.filter(({ baseOffset }) => baseOffset < this.#cleanedTo);
    for (const group of mergeGroups(covered, this.#job.config.segmentBytes)) {
      const cleaned = await this.#rewrite(group);
      if (cleaned) await swapIn(cleaned);
    }
    const tombstonesDueAt = Number.isFinite(this.#tombstonesDueAt) ? this.#tombstonesDueAt : undefined;
    return { cleanedTo: this.#cleanedTo, tombstonesDueAt };
  }

  async #mapKeys(): Promise<void> {
    for await (const batches of this.#read(
      this.#job.segments.filter(({ endOffset }) => endOffset > this.#cleanedTo),
    )) {
      for (const batch of batches) {
        if (batch.header.lastOffset < this.#cleanedTo) continue;
        if (this.#latest.size >= this.#job.maxKeys) return;
        if (!(batch.header.attributes & ATTRIBUTE.control)) {
          for (const { key, offset } of decodeBatch(batch)) if (key) this.#latest.set(keyId(key), offset);
        }
        this.#cleanedTo = batch.header.lastOffset + 1;
      }
    }
  }

  /** Undefined where the result would be the one segment that is already there. */
  async #rewrite(group: readonly SegmentSpan[]): Promise<CleanedSegment | undefined> {
    const [baseOffset = 0, endOffset = 0] = [group[0]?.baseOffset, group.at(-1)?.endOffset];
    const target = segmentFile(this.#job.dir, baseOffset, CLEANED);
    const index = new SegmentIndex(baseOffset);
    let size = 0;
    let changed = group.length > 1;
    const file = await this.#disk.open(target, 'create');
    try {
      for await (const batches of this.#read(group)) {
        const position = size;
        const chunks: Buffer[] = [];
        for (const batch of batches) {
          const bytes = this.#clean(batch, batch.header.lastOffset + 1 === endOffset);
          changed ||= bytes !== batch.bytes;
          if (!bytes) continue;
          index.add(readHeader(bytes), size, this.#job.config.indexIntervalBytes);
          chunks.push(bytes);
          size += bytes.length;
        }
        await file.write(chunks, position);
      }
      if (changed) await file.sync();
    } catch (error) {
      changed = false;
      throw error;
    } finally {
      await file.close();
      if (!changed) await this.#disk.remove(target);
    }
    return changed ? { baseOffset, endOffset, size, index: index.toFiles() } : undefined;
  }

  /** A segment's last batch stays even when empty, so that the segment still reaches up to the next. */
  #clean(batch: Batch, isLast: boolean): Buffer | undefined {
    const { header } = batch;
    if (header.attributes & ATTRIBUTE.control || header.baseOffset >= this.#cleanedTo) return batch.bytes;
    const { now, config, keepTombstonesFrom } = this.#job;
    const horizon = header.attributes & ATTRIBUTE.deleteHorizon ? header.baseTimestamp : undefined;
    const tombstonesGo = horizon !== undefined && horizon <= now && header.lastOffset < keepTombstonesFrom;
    const survives = ({ key, value, offset }: LogRecord): boolean =>
      key === null ||
      (offset >= (this.#latest.get(keyId(key)) ?? offset) && !(value === null && tombstonesGo));

    const kept = decodeBatch(batch).filter(survives);
    if (kept.length === 0 && !isLast) return undefined;
    const hasTombstone = kept.some(({ key, value }) => key !== null && value === null);
    const newHorizon = hasTombstone
      ? (horizon ?? Math.min(now + config.deleteRetentionMs, 2 ** 51))
      : undefined;
    if (newHorizon !== undefined) {
      // One that is only waiting for a reader is looked at again later, not on every round.
      const dueAt = newHorizon > now || horizon === undefined ? newHorizon : now + config.deleteRetentionMs;
      this.#tombstonesDueAt = Math.min(this.#tombstonesDueAt, dueAt);
    }
    return kept.length === header.count && newHorizon === horizon
      ? batch.bytes
      : rewriteBatch(header, kept, newHorizon);
  }

  async *#read(segments: readonly SegmentSpan[]): AsyncGenerator<Batch[]> {
    for (const { baseOffset, endOffset, size } of segments) {
      const name = segmentFile(this.#job.dir, baseOffset, '.log');
      const file = await this.#disk.open(name, 'existing');
      try {
        let reached = baseOffset;
        for await (const batches of scanBatches(file, { from: 0, to: size, minOffset: baseOffset })) {
          reached = (batches.at(-1)?.header.lastOffset ?? reached - 1) + 1;
          yield batches;
        }
        if (reached !== endOffset)
          throw new CorruptBatchError(`it ends at offset ${reached}, not ${endOffset}`);
      } catch (error) {
        throw error instanceof CorruptBatchError
          ? new DamagedLogError(`${name} is damaged: ${error.message}`)
          : error;
      } finally {
        await file.close();
      }
    }
  }
}

/** Compacts on the calling thread. */
export function compactorOn(disk: Disk): Compactor {
  return (job, swapIn) => new Pass(disk, job).run(swapIn);
}
