import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { FatalError, type TopicPartition } from '../../../core/sdk/index.js';
import type { Store } from '../../storage/store.js';
import type { Lake } from '../lake.js';
import { parseManifest, type Manifest } from './manifest.js';

/** Manifests in a folder. With two levels, finding the newest takes two short listings. */
const SHARD = 1000;

export interface Link {
  readonly number: number;
  readonly manifest: Manifest;
}

/**
 * The numbered manifests of one series, and its staging folder.
 * Invariant: a manifest's files are published before the next manifest is created.
 */
export class ManifestChain {
  readonly folder: string;
  readonly #store: Store;

  constructor(store: Store, folder: string) {
    this.#store = store;
    this.folder = folder;
  }

  static of({ store, layout }: Pick<Lake, 'store' | 'layout'>, origin: TopicPartition): ManifestChain {
    const parent = layout.commitFolder(origin.topic, origin.partition);
    return new ManifestChain(store, `${parent}/${encodeURIComponent(origin.topicId)}`);
  }

  /** A fresh path, marked with the number of the manifest by which its writer took the series over. */
  newStagedPath(owner: number): string {
    return `${this.folder}/staged/${owner}-${randomUUID()}.tmp`;
  }

  stagedNames(): Promise<string[]> {
    return this.#store.list(`${this.folder}/staged`);
  }

  has(number: number): Promise<boolean> {
    return this.#store.exists(this.#pathOf(number));
  }

  async newest(): Promise<Link | undefined> {
    for (const shard of await this.#numbered(this.folder, /^\d+$/)) {
      const [name] = await this.#numbered(`${this.folder}/${shard}`, /^\d+\.json$/);
      if (name === undefined) continue;
      const path = `${this.folder}/${shard}/${name}`;
      const text = await this.#store.read(path);
      return { number: parseInt(name), manifest: parseManifest(text ?? '', this.#store.describe(path)) };
    }
    return undefined;
  }

  /** The commit. False if another task took the number first. */
  append({ number, manifest }: Link, owner: number): Promise<boolean> {
    const text = `${JSON.stringify(manifest)}\n`;
    return this.#store.createIfAbsent(this.#pathOf(number), text, this.newStagedPath(owner));
  }

  async publish({ number, manifest }: Link): Promise<void> {
    for (const file of manifest.files) {
      const path = posix.join(this.folder, file.path);
      if (path.startsWith('../')) {
        const where = this.#store.describe(this.#pathOf(number));
        throw new FatalError(
          `The manifest "${where}" names a file outside store.url. Restore it from a backup.`,
        );
      }
      await this.#store.publish(`${this.folder}/staged/${file.staged}`, path);
    }
  }

  /**
   * Finishes the newest manifest, then adds one without files, which fences every earlier owner: the number
   * that it would commit under is gone. `next` makes that manifest, or throws to leave the series alone.
   */
  async takeOver(next: (newest: Manifest | undefined) => Manifest): Promise<Link> {
    for (;;) {
      const newest = await this.newest();
      const link = { number: (newest?.number ?? 0) + 1, manifest: { ...next(newest?.manifest), files: [] } };
      if (newest) await this.publish(newest);
      // Not the owner yet: if this dies, whoever does take the number must clear its scratch file.
      if (!(await this.append(link, link.number - 1))) continue;
      // Only earlier owners' files: a later owner may already have fenced this one, and be staging.
      for (const name of await this.stagedNames()) {
        if (parseInt(name) < link.number) await this.#store.remove(`${this.folder}/staged/${name}`);
      }
      return link;
    }
  }

  async #numbered(folder: string, pattern: RegExp): Promise<string[]> {
    const names = (await this.#store.list(folder)).filter((name) => pattern.test(name));
    return names.sort((a, b) => parseInt(b) - parseInt(a));
  }

  #pathOf(number: number): string {
    const shard = String(Math.floor(number / SHARD)).padStart(7, '0');
    return `${this.folder}/${shard}/${String(number).padStart(10, '0')}.json`;
  }
}
