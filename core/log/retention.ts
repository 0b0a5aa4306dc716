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
  for (;;) {
    const [oldest] = log.segments();
    if (!oldest || oldest.size === 0) return;
    const deleted = oldest.endOffset <= log.startOffset;
    if (!deleted && !((await hasExpired(log, oldest)) && (await release(oldest)))) return;
    if (!(await log.removeOldest(oldest))) return;
  }
}

async function hasExpired(log: PartitionLog, { segment, size }: SegmentView): Promise<boolean> {
  const { config, storage } = log.home;
  return (
    config().delete &&
    isExpired(config(), { size, newestTime: await segment.newestTime() }, log.size, storage.now())
  );
}
