import type { FileCommit, TopicPartition } from '../../../core/sdk/index.js';
import { ManifestChain } from '../commit/manifest-chain.js';
import type { CommittedFile } from '../commit/manifest.js';
import type { Lake } from '../lake.js';

export interface LakeCommit extends FileCommit {
  readonly chain: ManifestChain;
  /** By their paths in the store, which `files` lists. */
  readonly entries: ReadonlyMap<string, CommittedFile>;
  /** It holds dead letters that were written later, and none of the records between them. */
  readonly isReplay: boolean;
}

export async function* commitsOf(lake: Lake, partition: TopicPartition): AsyncIterable<LakeCommit> {
  const chain = ManifestChain.of(lake, partition);
  const newest = await chain.log.newest();
  if (!newest) return;
  // Only the newest manifest can have files that are not yet published.
  const staged = new Set(await chain.stagedNames());
  const isPublishing = newest.manifest.files.some((file) => staged.has(file.staged));

  let before: number | null = null;
  for await (const link of chain.log.upTo(newest.number - Number(isPublishing))) {
    const { files, nextOffset } = link.manifest;
    const isReplay: boolean = nextOffset === before;
    const first = files.reduce((least, file) => Math.min(least, file.firstOffset), Infinity);
    const end = files.reduce((most, file) => Math.max(most, file.lastOffset + 1), 0);
    const [from, to] = isReplay ? [first, end] : [before ?? first, nextOffset ?? 0];
    before = nextOffset;
    if (from >= to) continue;
    const entries = new Map(files.map((file) => [chain.pathOf(file, link), file]));
    yield { from, to, files: [...entries.keys()], chain, entries, isReplay };
  }
}
