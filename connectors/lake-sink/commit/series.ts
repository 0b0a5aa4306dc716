import { posix } from 'node:path';
import { FatalError, TransientError, type TopicPartition } from '../../../core/sdk/index.js';
import type { StagedFile } from '../../storage/store.js';
import { concurrently } from '../concurrently.js';
import { offsetsOf } from '../files/offset-runs.js';
import type { SealedFile } from '../files/open-file.js';
import type { Lake } from '../lake.js';
import { ManifestChain } from './manifest-chain.js';
import { type Link, SHARD } from './manifest-log.js';
import { hasKnownOffsets, MANIFEST_VERSION, type CommittedFile, type Manifest } from './manifest.js';

/** Holds the id of the one topic whose files have upstream's plain names in a partition's folder. */
const PLAIN_NAMES = 'plain-names.txt';
const MAX_REMEMBERED_TOPICS = 1000;

/** One task's hold on the commits of one partition in one life of a topic. */
export class Series {
  readonly #lake: Lake;
  readonly #chain: ManifestChain;
  readonly #owner: number;
  readonly #hasPlainNames = new Map<string, Promise<boolean>>();
  #newest: Link;
  #foldedBefore = 0;

  private constructor(lake: Lake, chain: ManifestChain, taken: Link) {
    this.#lake = lake;
    this.#chain = chain;
    this.#owner = taken.number;
    this.#newest = taken;
  }

  static async open(lake: Lake, origin: TopicPartition, connector: string): Promise<Series> {
    const { topic, topicId, partition } = origin;
    const chain = ManifestChain.of(lake, origin);
    if ((await chain.log.newest()) === undefined) await finishOtherLives(lake, posix.dirname(chain.folder));

    const taken = await chain.takeOver((newest): Manifest => {
      if (newest && newest.connector !== connector) {
        throw new FatalError(
          `Connector "${newest.connector}" already writes topic "${topic}" to this folder (see "${lake.store.describe(chain.folder)}"). Give this connector another topics.dir or store.url, or that name to carry on its work.`,
        );
      }
      const first = { connector, topic, topicId, partition, resets: 0, nextOffset: null, files: [] };
      return newest ?? { version: MANIFEST_VERSION, ...first };
    });
    return new Series(lake, chain, taken);
  }

  get nextOffset(): number | undefined {
    return this.#newest.manifest.nextOffset ?? undefined;
  }

  stage(): StagedFile {
    return this.#lake.store.stage(this.#scratch());
  }

  /** Removes staged files that no manifest names. */
  async abandon(stagedPaths: readonly string[]): Promise<void> {
    await concurrently(stagedPaths, (path) => this.#lake.store.remove(path));
  }

  /** After an error the commit may have happened all the same, so the staged files must be left to `open`. */
  async commit(sealed: readonly SealedFile[], nextOffset: number): Promise<void> {
    const files = (await concurrently(sealed, (file) => this.#entriesOf(file))).flat();
    const link = {
      number: this.#newest.number + 1,
      manifest: { ...this.#newest.manifest, nextOffset, files },
    };
    if (!(await this.#chain.log.append(link, this.#scratch()))) {
      await this.abandon(sealed.flatMap(({ parts }) => parts.map(({ stagedPath }) => stagedPath)));
      throw this.#fenced();
    }
    await this.#chain.publish(link);
    this.#newest = link;
  }

  /** Folds the shards that have filled since the last call. The first call looks at two, in case an earlier owner died. */
  async foldOldManifests(signal: AbortSignal): Promise<void> {
    const present = Math.floor(this.#newest.number / SHARD);
    const first = Math.max(this.#foldedBefore, Math.floor(this.#owner / SHARD) - 2);
    for (let shard = first; shard < present; shard++)
      await this.#chain.log.fold(shard * SHARD, this.#scratch(), signal);
    this.#foldedBefore = present;
  }

  /** Takes out the offsets that a file of this series has held since the last reset. */
  async dropWritten(byOffset: Map<number, unknown>): Promise<void> {
    const wanted = [...byOffset.keys()];
    for await (const { manifest } of this.#chain.log.upTo(this.#newest.number)) {
      if (manifest.resets !== this.#newest.manifest.resets) continue;
      for (const file of manifest.files) {
        const spansOne = wanted.some((offset) => offset >= file.firstOffset && offset <= file.lastOffset);
        if (!spansOne || !hasKnownOffsets(file)) continue;
        for (const offset of offsetsOf(file)) byOffset.delete(offset);
      }
    }
  }

  async #entriesOf(file: SealedFile): Promise<CommittedFile[]> {
    const { first: firstOffset, last: lastOffset, count: records, gaps } = file.offsets;
    const pathOf = await this.#freeName(file);
    return file.parts.map(({ part, stagedPath, bytes, crc32c }) => ({
      staged: posix.basename(stagedPath),
      path: posix.relative(`/${this.#chain.folder}`, `/${pathOf(part.extension)}`),
      ...{ firstOffset, lastOffset, records, bytes, crc32c, gaps },
      part: part.name === 'values' ? undefined : part.name,
      topic: file.topic === this.#newest.manifest.topic ? undefined : file.topic,
    }));
  }

  /** Settled before the commit, so that publishing can neither replace a file nor get stuck on one. */
  async #freeName({ topic, folder, offsets, parts }: SealedFile): Promise<(extension: string) => string> {
    const { store, layout } = this.#lake;
    const { topicId, partition, resets } = this.#newest.manifest;
    const range = { topic, folder, partition, firstOffset: offsets.first, lastOffset: offsets.last };
    const resetTags = resets > 0 ? [`r${resets}`] : [];
    const tagged = [encodeURIComponent(topicId), ...resetTags];

    let taken: string | undefined;
    for (const tags of (await this.#claimPlainNames(topic)) ? [resetTags, tagged] : [tagged]) {
      const pathOf = (extension: string): string => layout.dataFile(range, tags, extension);
      taken = undefined;
      for (const { part } of parts)
        if (await store.exists(pathOf(part.extension))) taken = pathOf(part.extension);
      if (taken === undefined) return pathOf;
    }
    if (await this.#chain.log.isTaken(this.#newest.number + 1)) throw this.#fenced();
    throw new FatalError(
      `"${store.describe(taken ?? '')}" exists, but no manifest names it. Move it away, or change topics.dir.`,
    );
  }

  #claimPlainNames(topic: string): Promise<boolean> {
    let claimed = this.#hasPlainNames.get(topic);
    if (claimed) return claimed;
    const { store, layout } = this.#lake;
    const { topicId, partition } = this.#newest.manifest;
    const path = `${layout.commitFolder(topic, partition)}/${PLAIN_NAMES}`;
    claimed = store
      .createIfAbsent(path, topicId, this.#scratch())
      .then(async (created) => created || (await store.read(path)) === topicId);
    if (this.#hasPlainNames.size >= MAX_REMEMBERED_TOPICS) this.#hasPlainNames.clear();
    this.#hasPlainNames.set(topic, claimed);
    return claimed;
  }

  #scratch(): string {
    return this.#chain.newStagedPath(this.#owner);
  }

  #fenced(): TransientError {
    const { topic, partition } = this.#newest.manifest;
    return new TransientError(
      `Another task has taken over partition ${partition} of "${topic}" in this folder. Resuming from its last commit.`,
    );
  }
}

/**
 * Nothing opens the series of a topic that is gone, so its successor publishes what it committed and clears
 * what it did not. If its writer is alive after all, that is fenced this once and carries on.
 */
async function finishOtherLives({ store }: Lake, parent: string): Promise<void> {
  await concurrently(await ManifestChain.allIn(store, parent), async (chain) => {
    const last = (await chain.stagedNames()).length > 0 ? await chain.log.newest() : undefined;
    if (last) await chain.takeOver((newest) => newest ?? last.manifest);
  });
}
