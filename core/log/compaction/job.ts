import type { LogConfig } from '../log-config.js';
import type { SegmentSpan } from '../policy.js';
import type { AbortedTransaction } from '../producers/aborted.js';
import type { IndexFiles } from '../segment-index.js';

/** Plain data, since it crosses to another thread. */
export interface CompactionJob {
  readonly dir: string;
  /** Closed segments, from the start of the log and below its last stable offset. */
  readonly segments: readonly SegmentSpan[];
  readonly cleanedTo: number;
  /** All that reach into the segments. */
  readonly aborted: readonly AbortedTransaction[];
  /** The last offset of each producer that the log remembers, by its id. */
  readonly lastOffsets: ReadonlyMap<number, number | undefined>;
  /** Some reader has yet to see the tombstones from this offset on. */
  readonly keepTombstonesFrom: number;
  /** Bounds the memory of one pass; the next pass goes on from where it stopped. */
  readonly maxKeys: number;
  readonly config: LogConfig;
  readonly now: number;
}

/** A synced `.cleaned` file that can replace the segments in its offset range. */
export interface CleanedSegment extends SegmentSpan {
  readonly index: IndexFiles;
  /** Those whose markers it still holds. */
  readonly aborted: readonly AbortedTransaction[];
}

export interface CompactionResult {
  readonly cleanedTo: number;
  readonly tombstonesDueAt: number | undefined;
}

/** Hands over each cleaned segment, oldest first, and waits until it is in place before making the next. */
export type Compactor = (
  job: CompactionJob,
  swapIn: (cleaned: CleanedSegment) => Promise<void>,
  signal: AbortSignal,
) => Promise<CompactionResult>;
