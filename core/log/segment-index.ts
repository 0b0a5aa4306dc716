import { type BatchHeader, NO_TIMESTAMP, readInt64, writeInt64 } from './batch/header.js';

const OFFSET_ENTRY_BYTES = 8;
const TIME_ENTRY_BYTES = 12;

export interface IndexFiles {
  readonly offsets: Uint8Array;
  readonly times: Uint8Array;
}

export interface OffsetEntry {
  /** The last offset of the batch that starts at `position`. */
  readonly offset: number;
  readonly position: number;
}

/** The index of the last item that is at most `limit`, or -1. */
export function lastAtMost(
  length: number,
  itemAt: (index: number) => number | undefined,
  limit: number,
): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((itemAt(middle) ?? Infinity) <= limit) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

function floorOf(sorted: readonly number[], limit: number): number {
  return lastAtMost(sorted.length, (index) => sorted[index], limit);
}

function rises(values: readonly number[], from: number, below: number): boolean {
  return values.every((value, index) => value >= (values[index - 1] ?? from - 1) + 1 && value < below);
}

/** A segment's sparse offset and time indexes, with the entries that Kafka would make. */
export class SegmentIndex {
  readonly #baseOffset: number;
  readonly #offsets: number[] = [];
  readonly #positions: number[] = [];
  /** Each is the greatest timestamp so far, paired with the last offset of the batch that holds it. */
  readonly #times: number[] = [];
  readonly #timeOffsets: number[] = [];
  #latest = { timestamp: NO_TIMESTAMP, offset: 0 };

  constructor(baseOffset: number) {
    this.#baseOffset = baseOffset;
  }

  /** Undefined for files that cannot belong to a segment of this size. */
  static fromFiles(
    baseOffset: number,
    segmentSize: number,
    offsets: Buffer,
    times: Buffer,
  ): SegmentIndex | undefined {
    if (offsets.length % OFFSET_ENTRY_BYTES !== 0 || times.length % TIME_ENTRY_BYTES !== 0) return undefined;
    const index = new SegmentIndex(baseOffset);
    for (let at = 0; at < offsets.length; at += OFFSET_ENTRY_BYTES) {
      index.#offsets.push(baseOffset + offsets.readInt32BE(at));
      index.#positions.push(offsets.readInt32BE(at + 4));
    }
    for (let at = 0; at < times.length; at += TIME_ENTRY_BYTES) {
      index.#latest = { timestamp: readInt64(times, at), offset: baseOffset + times.readInt32BE(at + 8) };
      index.#times.push(index.#latest.timestamp);
      index.#timeOffsets.push(index.#latest.offset);
    }
    const sane =
      rises(index.#offsets, baseOffset, Infinity) &&
      rises(index.#positions, 1, segmentSize) &&
      rises(index.#times, 0, Infinity) &&
      rises(index.#timeOffsets, baseOffset, Infinity);
    return sane ? index : undefined;
  }

  get maxTimestamp(): number {
    return this.#latest.timestamp;
  }

  add(batch: BatchHeader, position: number, intervalBytes: number): void {
    if (batch.count > 0 && batch.maxTimestamp > this.#latest.timestamp) {
      this.#latest = { timestamp: batch.maxTimestamp, offset: batch.lastOffset };
    }
    if (position - (this.#positions.at(-1) ?? 0) <= intervalBytes) return;
    this.#offsets.push(batch.lastOffset);
    this.#positions.push(position);
    this.#noteLatest();
  }

  /** Where a search for `offset` can start. Undefined means the start of the segment. */
  entryBefore(offset: number): OffsetEntry | undefined {
    const at = floorOf(this.#offsets, offset);
    const [found, position] = [this.#offsets[at], this.#positions[at]];
    return found === undefined || position === undefined ? undefined : { offset: found, position };
  }

  /** The last known start of a batch at or before `position`. */
  boundaryBefore(position: number): number {
    return this.#positions[floorOf(this.#positions, position)] ?? 0;
  }

  /** An offset before which every timestamp is less than this one. */
  offsetBefore(timestamp: number): number {
    return this.#timeOffsets[floorOf(this.#times, timestamp - 1)] ?? this.#baseOffset;
  }

  toFiles(): IndexFiles {
    this.#noteLatest();
    const offsets = Buffer.alloc(this.#offsets.length * OFFSET_ENTRY_BYTES);
    this.#offsets.forEach((offset, at) =>
      offsets.writeInt32BE(offset - this.#baseOffset, at * OFFSET_ENTRY_BYTES),
    );
    this.#positions.forEach((position, at) => offsets.writeInt32BE(position, at * OFFSET_ENTRY_BYTES + 4));
    const times = Buffer.alloc(this.#times.length * TIME_ENTRY_BYTES);
    this.#times.forEach((time, at) => writeInt64(times, time, at * TIME_ENTRY_BYTES));
    this.#timeOffsets.forEach((offset, at) =>
      times.writeInt32BE(offset - this.#baseOffset, at * TIME_ENTRY_BYTES + 8),
    );
    return { offsets, times };
  }

  #noteLatest(): void {
    if (this.#latest.timestamp <= (this.#times.at(-1) ?? NO_TIMESTAMP)) return;
    this.#times.push(this.#latest.timestamp);
    this.#timeOffsets.push(this.#latest.offset);
  }
}
