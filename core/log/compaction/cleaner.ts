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
    const mayBeYoung = config.minCompactionLagMs > 0 && span.endOffset > cleanedTo;
    if (mayBeYoung && now - (await segment.newestTime()) < config.minCompactionLagMs) break;
    segments.push(span);
  }
  if (segments.length === 0 || (tombstonesDueAt > now && !isDirtyEnough(config, segments, cleanedTo)))
    return false;

  const job = { dir: log.home.dir, segments, cleanedTo, keepTombstonesFrom, maxKeys, config, now };
  log.compaction = await compactor(job, (cleaned) => log.swapIn(cleaned), signal);
  return true;
}
