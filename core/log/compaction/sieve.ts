import { hash } from 'node:crypto';
import { ATTRIBUTE, type Batch, type BatchHeader } from '../batch/header.js';
import { rewriteBatch, type StoredRecord, storedRecords } from '../batch/rewrite.js';
import { abortOf } from '../producers/aborted.js';
import type { CompactionJob, CompactionResult } from './job.js';

/** A hash is 44 characters, so it cannot be mistaken for a short key. */
function keyId(key: Buffer): string {
  return key.length < 44 ? key.toString('latin1') : hash('sha256', key, 'base64');
}

function horizonOf({ attributes, baseTimestamp }: BatchHeader): number | undefined {
  return attributes & ATTRIBUTE.deleteHorizon ? baseTimestamp : undefined;
}

/** Decides what one pass keeps. It is shown the new batches with `note`, then the whole log, in order, with `clean`. */
export class Sieve {
  readonly #job: CompactionJob;
  readonly #abortOf: ReturnType<typeof abortOf>;
  readonly #latest = new Map<string, number>();
  /** Producers of whose current transaction some batch has been kept, so that its marker is needed. */
  readonly #unmarked = new Set<number>();
  #cleanedTo: number;
  #dueAt: number | undefined;

  constructor(job: CompactionJob) {
    this.#job = job;
    this.#abortOf = abortOf(job.aborted);
    this.#cleanedTo = job.cleanedTo;
  }

  get result(): CompactionResult {
    return { cleanedTo: this.#cleanedTo, tombstonesDueAt: this.#dueAt };
  }

  /** Notes the latest offset of each key. Returns false once it has no room for more. */
  note(batch: Batch): boolean {
    const { header } = batch;
    if (header.lastOffset < this.#cleanedTo) return true;
    if (this.#latest.size >= this.#job.maxKeys) return false;
    if (!(header.attributes & ATTRIBUTE.control) && !this.#abortOf(header)) {
      for (const { key, offset } of storedRecords(batch)) if (key) this.#latest.set(keyId(key), offset);
    }
    this.#cleanedTo = header.lastOffset + 1;
    return true;
  }

  /** A segment's last batch always stays, if need be empty, so that the segment still reaches up to the next. */
  clean(batch: Batch, isLast: boolean): Buffer | undefined {
    const { attributes, baseOffset, producerId } = batch.header;
    if (baseOffset >= this.#cleanedTo) return batch.bytes;
    if (attributes & ATTRIBUTE.control) return this.#cleanMarker(batch, isLast);
    const bytes = this.#cleanRecords(batch, isLast);
    if (bytes && attributes & ATTRIBUTE.transactional) this.#unmarked.add(producerId);
    return bytes;
  }

  #cleanRecords(batch: Batch, isLast: boolean): Buffer | undefined {
    const { header } = batch;
    const tombstonesGo = this.#isPastHorizon(header);
    const survives = ({ key, hasValue, offset }: StoredRecord): boolean =>
      key === null || (offset >= (this.#latest.get(keyId(key)) ?? offset) && (hasValue || !tombstonesGo));
    const kept = this.#abortOf(header) ? [] : storedRecords(batch).filter(survives);
    // A producer's last batch tells its sequence to a start that has lost the snapshot.
    const mustStay = isLast || this.#job.lastOffsets.get(header.producerId) === header.lastOffset;
    if (kept.length === 0 && !mustStay) return undefined;
    const horizon = kept.some(({ key, hasValue }) => key !== null && !hasValue)
      ? this.#schedule(header)
      : undefined;
    return kept.length === header.count && horizon === horizonOf(header)
      ? batch.bytes
      : rewriteBatch(header, kept, horizon);
  }

  /** A marker outlives its transaction's records as a tombstone does, for readers that have seen some of them. */
  #cleanMarker(batch: Batch, isLast: boolean): Buffer | undefined {
    const { header } = batch;
    if (this.#unmarked.delete(header.producerId) || isLast) return batch.bytes;
    if (this.#isPastHorizon(header)) return undefined;
    const horizon = this.#schedule(header);
    return horizon === horizonOf(header) ? batch.bytes : rewriteBatch(header, storedRecords(batch), horizon);
  }

  #isPastHorizon(header: BatchHeader): boolean {
    return (
      (horizonOf(header) ?? Infinity) <= this.#job.now && header.lastOffset < this.#job.keepTombstonesFrom
    );
  }

  /** Returns the batch's delete horizon, and makes sure of another pass by then. */
  #schedule(header: BatchHeader): number {
    const { now, config } = this.#job;
    const later = Math.min(now + config.deleteRetentionMs, 2 ** 50);
    const horizon = horizonOf(header) ?? later;
    // One that is only waiting for a reader is looked at again later, not on every round.
    this.#dueAt = Math.min(this.#dueAt ?? Infinity, horizon > now ? horizon : later);
    return horizon;
  }
}
