import { readHeader } from '../batch/header.js';
import type { PartitionLog } from '../partition-log.js';
import { isDirtyEnough, type SegmentSpan } from '../policy.js';
import type { Compactor } from './job.js';

/** About 50 MB of memory. */
const MAX_KEYS = 500_000;

export interface CleanerOptions {
  readonly compactor: Compactor;
  readonly keepTombstonesFrom: number;
  readonly signal: AbortSignal;
  readonly maxKeys?: number;
}

/** Runs one pass if the log needs one, and returns whether it did. Retention must not run on the log meanwhile. */
export async function compactIfDue(log: PartitionLog, options: CleanerOptions): Promise<boolean> {
  const { compactor, keepTombstonesFrom, signal, maxKeys = MAX_KEYS } = options;
  const config = log.home.config();
  const now = log.home.storage.now();
  if (!config.compact) return false;
  const { cleanedTo = 0, tombstonesDueAt = Infinity } = log.compaction;

  const segments: SegmentSpan[] = [];
  for (const { segment, ...span } of log.segments().slice(0, -1)) {
    // Until a transaction has ended, nobody can say whether its records supersede others.
    if (span.endOffset > log.lastStableOffset) break;
    const mayBeYoung = config.minCompactionLagMs > 0 && span.endOffset > cleanedTo;
    if (mayBeYoung && now - (await segment.newestTime()) < config.minCompactionLagMs) break;
    segments.push(span);
  }
  const [first, last] = [segments[0], segments.at(-1)];
  if (!first || !last) return false;
  const due = tombstonesDueAt <= now || isDirtyEnough(config, segments, cleanedTo);
  if (!due && !(await hasWaitedTooLong(log, Math.max(cleanedTo, log.startOffset), last.endOffset)))
    return false;

  const aborted = await log.abortIndex(first.baseOffset, last.endOffset);
  const lastOffsets = new Map(
    [...log.producers.states].map(([id, { batches }]) => [id, batches.at(-1)?.lastOffset]),
  );
  const job = {
    dir: log.home.dir,
    segments,
    cleanedTo,
    aborted,
    lastOffsets,
    keepTombstonesFrom,
    maxKeys,
    config,
    now,
  };
  log.compaction = await compactor(job, (cleaned) => log.swapIn(cleaned), signal);
  return true;
}

/** Whether the first batch of this uncompacted range is older than max.compaction.lag.ms. */
async function hasWaitedTooLong(log: PartitionLog, fromOffset: number, toOffset: number): Promise<boolean> {
  const deadline = log.home.storage.now() - log.home.config().maxCompactionLagMs;
  if (fromOffset >= toOffset || deadline < 0) return false;
  return readHeader(await log.read(fromOffset, 1)).maxTimestamp <= deadline;
}
