import { posix } from 'node:path';
import { FatalError, TransientError, type TopicPartition } from '../../../core/sdk/index.js';
import type { StagedFile } from '../../storage/store.js';
import type { Lake } from '../lake.js';
import type { FileRange } from '../layout.js';
import { ManifestChain, type Link } from './manifest-chain.js';
import { MANIFEST_VERSION, type CommittedFile, type Manifest } from './manifest.js';

/** Holds the id of the one topic whose files have upstream's plain names in a partition's folder. */
const PLAIN_NAMES = 'plain-names.txt';
const MAX_REMEMBERED_TOPICS = 1000;

export interface SealedFile extends FileRange {
  readonly stagedPath: string;
  readonly records: number;
  readonly bytes: number;
}

/** One task's hold on the commits of one partition in one life of a topic. */
export class Series {
  readonly #lake: Lake;
  readonly #chain: ManifestChain;
  readonly #owner: number;
  readonly #hasPlainNames = new Map<string, boolean>();
  #newest: Link;

  private constructor(lake: Lake, chain: ManifestChain, taken: Link) {
    this.#lake = lake;
    this.#chain = chain;
    this.#owner = taken.number;
    this.#newest = taken;
  }

  static async open(lake: Lake, origin: TopicPartition, connector: string): Promise<Series> {
    const { topic, topicId, partition } = origin;
    const chain = ManifestChain.of(lake, origin);
    if ((await chain.newest()) === undefined) await finishOtherLives(lake, posix.dirname(chain.folder));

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
    return this.#lake.store.stage(this.#chain.newStagedPath(this.#owner));
  }

  /** After an error the commit may have happened all the same, so the staged files must be left to `open`. */
  async commit(sealed: readonly SealedFile[], nextOffset: number): Promise<void> {
    const files: CommittedFile[] = [];
    for (const file of sealed) {
      const { firstOffset, lastOffset, records, bytes } = file;
      const path = posix.relative(`/${this.#chain.folder}`, `/${await this.#freePath(file)}`);
      files.push({ staged: posix.basename(file.stagedPath), path, firstOffset, lastOffset, records, bytes });
    }
    const link = {
      number: this.#newest.number + 1,
      manifest: { ...this.#newest.manifest, nextOffset, files },
    };
    if (!(await this.#chain.append(link, this.#owner))) {
      for (const file of sealed) await this.#lake.store.remove(file.stagedPath);
      throw this.#fenced();
    }
    await this.#chain.publish(link);
    this.#newest = link;
  }

  /** Settled before the commit, so that publishing can neither replace a file nor get stuck on one. */
  async #freePath(file: FileRange): Promise<string> {
    const { store, layout, format } = this.#lake;
    const { topicId, resets } = this.#newest.manifest;
    const resetTags = resets > 0 ? [`r${resets}`] : [];
    const plain = layout.dataFile(file, resetTags, format.extension);
    if ((await this.#claimPlainNames(file)) && !(await store.exists(plain))) return plain;

    const tagged = layout.dataFile(file, [encodeURIComponent(topicId), ...resetTags], format.extension);
    if (!(await store.exists(tagged))) return tagged;
    if (await this.#chain.has(this.#newest.number + 1)) throw this.#fenced();
    throw new FatalError(
      `"${store.describe(tagged)}" exists, but no manifest names it. Move it away, or change topics.dir.`,
    );
  }

  async #claimPlainNames({ topic, partition }: FileRange): Promise<boolean> {
    let claimed = this.#hasPlainNames.get(topic);
    if (claimed !== undefined) return claimed;
    const { store, layout } = this.#lake;
    const { topicId } = this.#newest.manifest;
    const path = `${layout.commitFolder(topic, partition)}/${PLAIN_NAMES}`;
    claimed =
      (await store.createIfAbsent(path, topicId, this.#chain.newStagedPath(this.#owner))) ||
      (await store.read(path)) === topicId;
    if (this.#hasPlainNames.size >= MAX_REMEMBERED_TOPICS) this.#hasPlainNames.clear();
    this.#hasPlainNames.set(topic, claimed);
    return claimed;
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
  for (const name of await store.list(parent)) {
    if (name.includes('.')) continue;
    const chain = new ManifestChain(store, `${parent}/${name}`);
    const last = (await chain.stagedNames()).length > 0 ? await chain.newest() : undefined;
    if (last) await chain.takeOver((newest) => newest ?? last.manifest);
  }
}
