import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { FatalError, type TopicPartition } from '../../../core/sdk/index.js';
import type { Store, Tags } from '../../storage/store.js';
import { concurrently } from '../concurrently.js';
import type { Lake } from '../lake.js';
import { type Link, ManifestLog } from './manifest-log.js';
import type { CommittedFile, Manifest } from './manifest.js';

/**
 * The manifests of one series, and its staging folder.
 * Invariant: a manifest's files are published before the next manifest is created.
 */
export class ManifestChain {
  readonly folder: string;
  readonly log: ManifestLog;
  readonly #store: Store;

  constructor(store: Store, folder: string) {
    this.#store = store;
    this.folder = folder;
    this.log = new ManifestLog(store, folder);
  }

  static of({ store, layout }: Lake, origin: TopicPartition): ManifestChain {
    const parent = layout.commitFolder(origin.topic, origin.partition);
    return new ManifestChain(store, `${parent}/${encodeURIComponent(origin.topicId)}`);
  }

  /** The series of one partition in every life of its topic. */
  static async allIn(store: Store, parent: string): Promise<ManifestChain[]> {
    const ids = (await store.list(parent)).filter((name) => !name.includes('.'));
    return ids.map((id) => new ManifestChain(store, `${parent}/${id}`));
  }

  /** A fresh path, marked with the number of the manifest by which its writer took the series over. */
  newStagedPath(owner: number): string {
    return `${this.folder}/staged/${owner}-${randomUUID()}.tmp`;
  }

  stagedNames(): Promise<string[]> {
    return this.#store.list(`${this.folder}/staged`);
  }

  /** Where a committed file is in the store. */
  pathOf(file: CommittedFile, { number }: Link): string {
    const path = posix.join(this.folder, file.path);
    if (!path.startsWith('../')) return path;
    throw new FatalError(
      `The manifest "${this.log.describe(number)}" names a file outside store.url. Restore it from a backup.`,
    );
  }

  async *history(): AsyncIterable<Link> {
    yield* this.log.upTo((await this.log.newest())?.number ?? 0);
  }

  async publish(link: Link): Promise<void> {
    await concurrently(link.manifest.files, (file) =>
      this.#store.publish(`${this.folder}/staged/${file.staged}`, this.pathOf(file, link), tagsOf(file)),
    );
  }

  /**
   * Finishes the newest manifest, then adds one without files, which fences every earlier owner: the number
   * that it would commit under is gone. `next` makes that manifest, or throws to leave the series alone.
   */
  async takeOver(next: (newest: Manifest | undefined) => Manifest): Promise<Link> {
    for (;;) {
      const newest = await this.log.newest();
      const link = { number: (newest?.number ?? 0) + 1, manifest: { ...next(newest?.manifest), files: [] } };
      if (newest) await this.publish(newest);
      // Not the owner yet: if this dies, whoever does take the number must clear its scratch file.
      if (!(await this.log.append(link, this.newStagedPath(link.number - 1)))) continue;
      // Only earlier owners' files: a later owner may already have fenced this one, and be staging.
      await this.#store.sweep(`${this.folder}/staged`, (name) => parseInt(name) < link.number);
      return link;
    }
  }
}

export function tagsOf({ firstOffset, lastOffset, records }: CommittedFile): Tags {
  return { startOffset: firstOffset, endOffset: lastOffset, recordCount: records };
}
