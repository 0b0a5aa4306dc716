import type { LogConfig } from '../log-config.js';
import type { SegmentSpan } from '../policy.js';
import type { IndexFiles } from '../segment-index.js';

/** Plain data, since it crosses to another thread. */
export interface CompactionJob {
  readonly dir: string;
  /** Closed segments, from the start of the log. */
  readonly segments: readonly SegmentSpan[];
  readonly cleanedTo: number;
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
