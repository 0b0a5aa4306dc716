import type { PartitionLog, SegmentView } from './partition-log.js';
import { isExpired } from './policy.js';

/**
 * Removes expired segments, oldest first; the active one too, so that a quiet partition empties.
 * `release` has the last word on each, so that a reader that is behind can keep it.
 */
export async function applyRetention(
  log: PartitionLog,
  release: (oldest: SegmentView) => Promise<boolean>,
): Promise<void> {
  const { config, storage } = log.home;
  while (config().delete) {
    const [oldest] = log.segments();
    if (!oldest || oldest.size === 0) return;
    const newestTime = await oldest.segment.newestTime();
    if (!isExpired(config(), { size: oldest.size, newestTime }, log.size, storage.now())) return;
    if (!(await release(oldest)) || !(await log.removeOldest(oldest))) return;
  }
}
