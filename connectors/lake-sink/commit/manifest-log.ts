import { FatalError } from '../../../core/sdk/index.js';
import type { Store } from '../../storage/store.js';
import { concurrently } from '../concurrently.js';
import { parseManifest, type Manifest } from './manifest.js';

/** Manifests in a folder. With two levels, finding the newest takes two short listings. */
export const SHARD = 1000;
/** Manifests that are larger than this together are no small files, and are left as they are. */
const MAX_FOLDED_LENGTH = 4 * 2 ** 20;
const READ_AHEAD = 8;

export interface Link {
  readonly number: number;
  readonly manifest: Manifest;
}

/**
 * The stored manifests of one series, numbered from 1. A full shard is folded into one file, a manifest a line.
 * Invariant: a shard's fold exists before any of its manifests is removed, and outranks whatever is in its folder.
 */
export class ManifestLog {
  readonly #store: Store;
  readonly #folder: string;

  constructor(store: Store, folder: string) {
    this.#store = store;
    this.#folder = folder;
  }

  describe(number: number): string {
    return this.#store.describe(this.#pathOf(number));
  }

  async isTaken(number: number): Promise<boolean> {
    return (await this.#has(this.#pathOf(number))) || this.#has(this.#foldOf(number));
  }

  /** False if another task took the number first. */
  async append({ number, manifest }: Link, scratch: string): Promise<boolean> {
    const path = this.#pathOf(number);
    const text = `${JSON.stringify(manifest)}\n`;
    if (!(await this.#store.createIfAbsent(path, text, scratch))) {
      // NFS or a proxy may repeat a request whose answer was lost. Only its writer knows a manifest's staged names.
      if (manifest.files.length === 0 || (await this.#store.read(path)) !== text) return false;
    }
    // Folding frees numbers that were taken, and a task that was paused for long may come for one of them.
    if (!(await this.#has(this.#foldOf(number)))) return true;
    await this.#store.remove(path);
    return false;
  }

  async newest(): Promise<Link | undefined> {
    const entries = await this.#numbered(this.#folder, /^\d+(?:\.jsonl)?$/);
    const folded = parseInt(entries.find((name) => name.endsWith('.jsonl')) ?? '-1');
    for (const shard of entries.filter((name) => parseInt(name) > folded)) {
      const [name] = await this.#numbered(`${this.#folder}/${shard}`, /^\d+\.json$/);
      const number = name === undefined ? undefined : parseInt(name);
      const text = number === undefined ? undefined : await this.#store.read(this.#pathOf(number));
      // Only afterwards: a shard that was folded meanwhile is empty, or holds what a fenced task left there.
      if (await this.#has(this.#foldOf(parseInt(shard) * SHARD))) return this.newest();
      if (number !== undefined) return { number, manifest: parseManifest(text ?? '', this.describe(number)) };
    }
    if (folded >= 0) throw missing(this.describe((folded + 1) * SHARD));
    return undefined;
  }

  /** Every manifest up to this number, oldest first. A task may be folding them meanwhile. */
  async *upTo(last: number): AsyncIterable<Link> {
    for (let number = 1; number <= last;) {
      const end = Math.min(last, lastOfShard(number));
      const singles = await this.#readSingles(number, Math.min(end, number + READ_AHEAD - 1));
      // Only afterwards: if there is still no fold, then those were the true manifests.
      const fold = await this.#store.read(this.#foldOf(number));
      const first = firstOfShard(number);
      const texts = fold?.split('\n').slice(number - first, end + 1 - first) ?? singles;
      for (const text of texts.length > 0 ? texts : [undefined]) {
        const where = this.#store.describe(fold === undefined ? this.#pathOf(number) : this.#foldOf(number));
        if (text === undefined) throw missing(where);
        yield { number: number++, manifest: parseManifest(text, where) };
      }
    }
  }

  /** Folds the shard that has this number, which must be behind the newest manifest's. It can be repeated. */
  async fold(number: number, scratch: string, signal: AbortSignal): Promise<void> {
    const names = await this.#store.list(this.#shardOf(number));
    if (names.length === 0) return;
    if (!(await this.#has(this.#foldOf(number)))) {
      let folded = '';
      for (let from = firstOfShard(number); from <= lastOfShard(number); from += READ_AHEAD) {
        signal.throwIfAborted();
        for (const text of await this.#readSingles(
          from,
          Math.min(lastOfShard(number), from + READ_AHEAD - 1),
        )) {
          if (text === undefined || text.trim().includes('\n') || folded.length > MAX_FOLDED_LENGTH) return;
          folded += `${text.trim()}\n`;
        }
      }
      await this.#store.createIfAbsent(this.#foldOf(number), folded, scratch);
    }
    await concurrently(names, (name) => {
      signal.throwIfAborted();
      return this.#store.remove(`${this.#shardOf(number)}/${name}`);
    });
  }

  #readSingles(from: number, to: number): Promise<(string | undefined)[]> {
    const paths = Array.from({ length: to + 1 - from }, (_, index) => this.#pathOf(from + index));
    return concurrently(paths, async (path) => (await this.#store.readBytes(path))?.toString());
  }

  async #has(path: string): Promise<boolean> {
    return (await this.#store.size(path)) !== undefined;
  }

  async #numbered(folder: string, pattern: RegExp): Promise<string[]> {
    const names = (await this.#store.list(folder)).filter((name) => pattern.test(name));
    return names.sort((a, b) => parseInt(b) - parseInt(a));
  }

  #shardOf(number: number): string {
    return `${this.#folder}/${String(Math.floor(number / SHARD)).padStart(7, '0')}`;
  }

  #foldOf(number: number): string {
    return `${this.#shardOf(number)}.jsonl`;
  }

  #pathOf(number: number): string {
    return `${this.#shardOf(number)}/${String(number).padStart(10, '0')}.json`;
  }
}

function missing(where: string): FatalError {
  return new FatalError(`The manifest "${where}" is missing. Restore it from a backup.`);
}

function firstOfShard(number: number): number {
  return Math.max(1, number - (number % SHARD));
}

function lastOfShard(number: number): number {
  return number - (number % SHARD) + SHARD - 1;
}
