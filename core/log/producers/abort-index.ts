import { replaceFile, writeUnsynced } from '../disk.js';
import { DamagedLogError } from '../errors.js';
import type { LogHome } from '../segment.js';
import { ABORT_INDEX_SUFFIX, segmentFile } from '../segment-files.js';
import { type AbortedTransaction, decodeAborted, encodeAborted } from './aborted.js';

/**
 * The aborted transactions whose markers are in one segment. Every closed segment has the file, though
 * it be empty, so that a lost one is noticed and rebuilt rather than taken to mean "none".
 */
export class AbortIndex {
  readonly #home: LogHome;
  readonly #baseOffset: number;
  readonly #path: string;
  #entries: AbortedTransaction[] | undefined;
  #unsaved = false;

  constructor(home: LogHome, baseOffset: number) {
    this.#home = home;
    this.#baseOffset = baseOffset;
    this.#path = segmentFile(home.dir, baseOffset, ABORT_INDEX_SUFFIX);
  }

  /** Undefined until `load` or `reset`. */
  get entries(): readonly AbortedTransaction[] | undefined {
    return this.#entries;
  }

  async load(): Promise<readonly AbortedTransaction[]> {
    const bytes = await this.#home.storage.disk.readFile(this.#path);
    const entries = (this.#entries ??= bytes && decodeAborted(bytes, this.#baseOffset));
    if (entries) return entries;
    throw new DamagedLogError(`${this.#path} is missing or damaged (a start without that file rebuilds it)`);
  }

  reset(entries: readonly AbortedTransaction[] = []): void {
    this.#entries = [...entries];
    this.#unsaved = true;
  }

  add(entry: AbortedTransaction): void {
    this.#entries?.push(entry);
    this.#unsaved = true;
  }

  async save(): Promise<void> {
    if (!this.#unsaved || !this.#entries) return;
    const { disk, syncing } = this.#home.storage;
    const bytes = encodeAborted(this.#entries);
    await (bytes.length === 0
      ? writeUnsynced(disk, this.#path, bytes)
      : syncing(() => replaceFile(disk, this.#path, bytes)));
    this.#unsaved = false;
  }

  /** Frees what a closed segment's file can give again. */
  shed(): void {
    if (!this.#unsaved && this.#entries?.length) this.#entries = undefined;
  }
}
