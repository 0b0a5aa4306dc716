import {
  BadRecordError,
  type CommitRecords,
  type FileDestination,
  type FileDifference,
  type SinkRecord,
  type TopicPartition,
} from '../../../core/sdk/index.js';
import { type CommittedFile, hasKnownOffsets } from '../commit/manifest.js';
import { concurrently } from '../concurrently.js';
import { checkedRows } from '../files/contents.js';
import { offsetsOf } from '../files/offset-runs.js';
import type { Lake } from '../lake.js';
import { IGNORED, type Router } from '../router.js';
import { commitsOf, type LakeCommit } from './commits.js';
import { digestOf, isAsWritten } from './digests.js';
import { restoreFiles } from './restore.js';
import { straysOf } from './strays.js';

const MAX_LISTED = 1000;

/** Holds each file against the checksum in its manifest, and the manifest's offsets against the topic's records. */
export class LakeDestination implements FileDestination<LakeCommit> {
  readonly kind = 'files';
  readonly #lake: Lake;
  readonly #newRouter: () => Router;

  constructor(lake: Lake, newRouter: () => Router) {
    this.#lake = lake;
    this.#newRouter = newRouter;
  }

  commits(partition: TopicPartition): AsyncIterable<LakeCommit> {
    return commitsOf(this.#lake, partition);
  }

  async check(commit: LakeCommit, records: CommitRecords | undefined): Promise<FileDifference[]> {
    const files = await concurrently(commit.entries, ([path, entry]) => this.#checkFile(commit, path, entry));
    const unwritten = records && !commit.isReplay ? await this.#checkOffsets(commit, records) : [];
    return [...files.flat(), ...unwritten];
  }

  async restore(commit: LakeCommit, files: readonly string[], records: CommitRecords): Promise<void> {
    // `records` leaves out dead letters. Such a file stays a difference, and the other commits are still mended.
    if (!commit.isReplay) await restoreFiles(this.#lake.store, this.#newRouter, commit, files, records);
  }

  strays(partition: TopicPartition): AsyncIterable<string> {
    return straysOf(this.#lake, partition);
  }

  remove(file: string): Promise<void> {
    return this.#lake.store.remove(file);
  }

  close(): Promise<void> {
    return this.#lake.store.close();
  }

  async #checkFile({ chain }: LakeCommit, file: string, entry: CommittedFile): Promise<FileDifference[]> {
    const { store } = this.#lake;
    const found = await digestOf(store, file);
    if (found && (await isAsWritten(store, chain, entry, found))) return [];
    const offsets: number[] = [];
    for (const offset of hasKnownOffsets(entry) ? offsetsOf(entry) : [])
      if (offsets.push(offset) === MAX_LISTED) break;
    const about = { file, records: entry.records, offsets };
    if (!found) return [{ kind: 'missing', ...about }];
    const detail =
      found.bytes === entry.bytes
        ? 'Its checksum is not that of the file that was written.'
        : `It has ${found.bytes} bytes, and was written with ${entry.bytes}.`;
    return [{ kind: 'different', ...about, detail }];
  }

  /** Finds the records that the commit passed over, though the sink would write them. */
  async #checkOffsets(commit: LakeCommit, records: CommitRecords): Promise<FileDifference[]> {
    const { from, to, chain } = commit;
    const isWritten = writtenOffsets(commit);
    const router = this.#newRouter();
    const offsets: number[] = [];
    let count = 0;
    for await (const batch of records()) {
      // Whether a tombstone made a change row depends on the record before it, which may be in another commit.
      const absent = batch.filter(
        ({ stored, value }) => !isWritten(stored.offset) && (value !== null || !router.flattens),
      );
      const rows = router.rowsOf(absent, IGNORED);
      router.observe(rows);
      for (const row of rows)
        if (isWritable(router, row) && count++ < MAX_LISTED) offsets.push(row.stored.offset);
    }
    if (count === 0) return [];
    const file = `${chain.folder} (offsets ${from} to ${to - 1})`;
    const detail =
      'No file holds these records: they were skipped or refused then, and would be written now.';
    return [{ kind: 'missing', file, records: count, offsets, detail }];
  }
}

/** A bit for each offset of the commit. */
function writtenOffsets({ from, to, entries }: LakeCommit): (offset: number) => boolean {
  const bits = new Uint8Array(entries.size > 0 ? Math.ceil((to - from) / 8) : 0);
  const byteOf = (offset: number): number => Math.floor((offset - from) / 8);
  const bitOf = (offset: number): number => 1 << ((offset - from) % 8);
  for (const entry of entries.values())
    for (const offset of offsetsOf(entry)) bits[byteOf(offset)] = (bits[byteOf(offset)] ?? 0) | bitOf(offset);
  return (offset) => ((bits[byteOf(offset)] ?? 0) & bitOf(offset)) !== 0;
}

function isWritable(router: Router, row: SinkRecord): boolean {
  try {
    checkedRows(row, router.place(row, router.timeOf(row)).shape);
    return true;
  } catch (error) {
    if (error instanceof BadRecordError) return false;
    throw error;
  }
}
