import type { Batch } from '../batch/header.js';
import type { LogHome, Segment } from '../segment.js';
import { ABORT_INDEX_SUFFIX, baseOffsetsOf } from '../segment-files.js';
import { Producers } from './producers.js';
import type { Snapshots } from './snapshots.js';

/** Takes in a batch that was found on disk at the start. */
export function replayBatch(producers: Producers, segment: Segment, batch: Batch, now: number): void {
  const aborted = producers.apply(batch, now);
  if (aborted) segment.aborts.add(aborted);
  producers.durableTo(Infinity);
}

/** Reads closed segments from the first, which rebuilds their indexes of aborted transactions. */
async function replay(home: LogHome, segments: readonly Segment[]): Promise<Producers> {
  const producers = new Producers();
  const now = home.storage.now();
  if (segments.length > 0) home.storage.report.info(`Reading ${home.dir} to rebuild its producers' state.`);
  for (const segment of segments) {
    segment.aborts.reset();
    await segment.scan((batch) => replayBatch(producers, segment, batch, now));
    // It is held in memory until it is saved, so a full disk need not stop the start.
    await segment.aborts.save().catch(() => {});
  }
  return producers;
}

export async function rebuildLostAbortIndexes(
  home: LogHome,
  closed: readonly Segment[],
  fileNames: readonly string[],
): Promise<void> {
  const indexed = new Set(baseOffsetsOf(fileNames, ABORT_INDEX_SUFFIX));
  await replay(home, closed.slice(0, closed.findLastIndex(({ baseOffset }) => !indexed.has(baseOffset)) + 1));
}

/** The producers as of `offset`, where the closed segments end. */
export async function producersAfter(
  home: LogHome,
  closed: readonly Segment[],
  offset: number,
  snapshots: Snapshots,
): Promise<Producers> {
  const stored = await snapshots.load(offset);
  if (stored) return stored;
  const producers = await replay(home, closed);
  await snapshots.save(offset, producers).catch(() => {});
  return producers;
}
