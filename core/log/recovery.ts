import path from 'node:path';
import { HEADER_BYTES, readHeader } from './batch/header.js';
import { finishSwaps } from './compaction/swap.js';
import type { DiskFile } from './disk.js';
import { CorruptBatchError, DamagedLogError } from './errors.js';
import { scanBatches } from './scan.js';
import { type LogHome, Segment } from './segment.js';
import { baseOffsetsOf, INDEX_SUFFIXES, segmentFile } from './segment-files.js';
import { SegmentIndex } from './segment-index.js';

/** What the broker remembers of a partition between runs. */
export interface Checkpoint {
  /** Everything below this offset had been synced. */
  readonly recoveryPoint: number;
  /** After a clean stop, the size of the last segment; its index files are then complete. */
  readonly cleanSize?: number;
  /** Records below this offset have been deleted, though their segment may remain. */
  readonly startOffset?: number;
  /** Compaction has left one record a key below this offset. */
  readonly cleanedTo?: number;
  /** When the earliest tombstone below `cleanedTo` may be dropped. */
  readonly tombstonesDueAt?: number;
}

/** The segment that takes appends. */
export interface ActiveSegment {
  readonly segment: Segment;
  readonly index: SegmentIndex;
  /** When it got its first batch. */
  startedAt: number | undefined;
  /** Whether its index files say all that `index` does. */
  indexSaved: boolean;
}

export interface Recovered {
  readonly closed: Segment[];
  readonly active: ActiveSegment;
  readonly endOffset: number;
}

export async function newActiveSegment(home: LogHome, baseOffset: number): Promise<ActiveSegment> {
  const index = new SegmentIndex(baseOffset);
  return {
    segment: await Segment.create(home, baseOffset, index),
    index,
    startedAt: undefined,
    indexSaved: false,
  };
}

/**
 * Opens a partition's folder. A segment is synced before the next is made, so only the last can have a
 * torn tail, and only that one is read; the others are checked as they are served.
 */
export async function recover(home: LogHome, checkpoint: Checkpoint): Promise<Recovered> {
  const { disk } = home.storage;
  const names = await finishSwaps(disk, home.dir);
  const baseOffsets = baseOffsetsOf(names, '.log');
  const closed: Segment[] = [];
  for (const baseOffset of baseOffsets) {
    closed.push(
      new Segment(home, baseOffset, (await disk.stat(segmentFile(home.dir, baseOffset, '.log'))).size),
    );
  }
  const last = closed.pop();
  if (!last) {
    if (checkpoint.recoveryPoint > 0) {
      throw new DamagedLogError(
        `${home.dir} has no segments, but held offsets up to ${checkpoint.recoveryPoint - 1}`,
      );
    }
    return { closed, active: await newActiveSegment(home, 0), endOffset: 0 };
  }

  const tail = await home.storage.files
    .use(last, (file) => recoverTail(home, last, file, checkpoint))
    .finally(() => home.storage.files.forget(last));
  const present = new Set(baseOffsets);
  for (const suffix of INDEX_SUFFIXES) {
    const orphans = baseOffsetsOf(names, suffix).filter((baseOffset) => !present.has(baseOffset));
    for (const baseOffset of orphans) await disk.remove(segmentFile(home.dir, baseOffset, suffix));
  }
  return { closed, ...tail };
}

async function recoverTail(
  home: LogHome,
  last: Segment,
  file: DiskFile,
  checkpoint: Checkpoint,
): Promise<Omit<Recovered, 'closed'>> {
  const trusted = checkpoint.cleanSize === last.size ? await last.storedIndex() : undefined;
  const quick = trusted && (await scanTail(home, last, file, trusted));
  const clean = quick !== undefined && !quick.flaw && quick.endOffset === checkpoint.recoveryPoint;
  const { index, size, endOffset, flaw } = clean
    ? quick
    : await scanTail(home, last, file, new SegmentIndex(last.baseOffset));

  if (endOffset < checkpoint.recoveryPoint) {
    const what = flaw ? `is damaged at byte ${size}: ${flaw}` : 'ends early';
    throw new DamagedLogError(
      `${last.path} ${what}; offsets ${endOffset} to ${checkpoint.recoveryPoint - 1} had been synced`,
    );
  }
  if (flaw) {
    await file.truncate(size);
    const name = path.basename(home.dir);
    home.storage.report.warn(
      `${name}: cut ${last.size - size} bytes of an unfinished write after offset ${endOffset - 1}.`,
    );
  }
  // A killed process can leave whole batches, and even the file's name, that only the page cache holds.
  if (!clean) {
    await home.storage.syncing(() => file.sync());
    await home.storage.syncing(() => home.storage.disk.syncDir(home.dir));
  }

  const firstTimestamp = size === 0 ? undefined : readHeader(await file.read(0, HEADER_BYTES)).maxTimestamp;
  const startedAt = firstTimestamp === undefined ? undefined : Math.min(firstTimestamp, home.storage.now());
  const segment = new Segment(home, last.baseOffset, size, index);
  return { active: { segment, index, startedAt, indexSaved: clean }, endOffset };
}

interface Scanned {
  readonly index: SegmentIndex;
  /** Of the good batches. */
  readonly size: number;
  readonly endOffset: number;
  readonly flaw: string | undefined;
}

/** Reads on from the last entry of `index`, adding to it. */
async function scanTail(home: LogHome, last: Segment, file: DiskFile, index: SegmentIndex): Promise<Scanned> {
  const from = index.boundaryBefore(last.size);
  let size = from;
  let endOffset = last.baseOffset;
  try {
    for await (const batches of scanBatches(file, { from, to: last.size, minOffset: last.baseOffset })) {
      for (const { header } of batches) {
        // Only compaction leaves gaps, and it never touches the last segment.
        if (header.baseOffset !== endOffset && (from === 0 || size > from)) {
          throw new CorruptBatchError("a batch's offset is out of order");
        }
        index.add(header, size, home.config().indexIntervalBytes);
        size += header.size;
        endOffset = header.lastOffset + 1;
      }
    }
    return { index, size, endOffset, flaw: undefined };
  } catch (error) {
    if (!(error instanceof CorruptBatchError)) throw error;
    return { index, size, endOffset, flaw: error.message };
  }
}
