import { type Batch, readHeader } from '../batch/header.js';
import type { Disk } from '../disk.js';
import { CorruptBatchError, DamagedLogError } from '../errors.js';
import { mergeGroups, type SegmentSpan } from '../policy.js';
import type { AbortedTransaction } from '../producers/aborted.js';
import { scanBatches } from '../scan.js';
import { segmentFile } from '../segment-files.js';
import { SegmentIndex } from '../segment-index.js';
import type { CleanedSegment, CompactionJob, CompactionResult, Compactor } from './job.js';
import { Sieve } from './sieve.js';
import { CLEANED } from './swap.js';

/** One pass: note each key's latest offset in the part not yet compacted, then drop what those supersede. */
class Pass {
  readonly #disk: Disk;
  readonly #job: CompactionJob;
  readonly #sieve: Sieve;
  readonly #abortedByMarker: ReadonlyMap<number, AbortedTransaction>;

  constructor(disk: Disk, job: CompactionJob) {
    this.#disk = disk;
    this.#job = job;
    this.#sieve = new Sieve(job);
    this.#abortedByMarker = new Map(job.aborted.map((entry) => [entry.lastOffset, entry]));
  }

  async run(swapIn: (cleaned: CleanedSegment) => Promise<void>): Promise<CompactionResult> {
    await this.#mapKeys();
    const { cleanedTo } = this.#sieve.result;
    const covered = this.#job.segments.filter(({ baseOffset }) => baseOffset < cleanedTo);
    for (const group of mergeGroups(covered, this.#job.config.segmentBytes)) {
      const cleaned = await this.#rewrite(group);
      if (cleaned) await swapIn(cleaned);
    }
    return this.#sieve.result;
  }

  async #mapKeys(): Promise<void> {
    const { segments, cleanedTo } = this.#job;
    for await (const batches of this.#read(segments.filter(({ endOffset }) => endOffset > cleanedTo))) {
      if (!batches.every((batch) => this.#sieve.note(batch))) return;
    }
  }

  /** Undefined where the result would be the one segment that is already there. */
  async #rewrite(group: readonly SegmentSpan[]): Promise<CleanedSegment | undefined> {
    const [baseOffset = 0, endOffset = 0] = [group[0]?.baseOffset, group.at(-1)?.endOffset];
    const target = segmentFile(this.#job.dir, baseOffset, CLEANED);
    const index = new SegmentIndex(baseOffset);
    const aborted: AbortedTransaction[] = [];
    let size = 0;
    let changed = group.length > 1;
    const file = await this.#disk.open(target, 'create');
    try {
      for await (const batches of this.#read(group)) {
        const position = size;
        const chunks: Buffer[] = [];
        for (const batch of batches) {
          const bytes = this.#sieve.clean(batch, batch.header.lastOffset + 1 === endOffset);
          changed ||= bytes !== batch.bytes;
          if (!bytes) continue;
          index.add(readHeader(bytes), size, this.#job.config.indexIntervalBytes);
          const abort = this.#abortedByMarker.get(batch.header.lastOffset);
          if (abort) aborted.push(abort);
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
    return changed ? { baseOffset, endOffset, size, index: index.toFiles(), aborted } : undefined;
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
