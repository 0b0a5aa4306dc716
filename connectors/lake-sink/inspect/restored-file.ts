import { FatalError, type SinkRecord, TransientError } from '../../../core/sdk/index.js';
import type { Store } from '../../storage/store.js';
import { type ManifestChain, tagsOf } from '../commit/manifest-chain.js';
import type { CommittedFile } from '../commit/manifest.js';
import { type Contents, type Part, rowOf } from '../files/contents.js';
import { EncodedFile } from '../files/encoded-file.js';
import type { MemoryMeter } from '../format.js';
import { holds } from '../schema/holds.js';
import { noteRestored } from './digests.js';

interface Parts {
  readonly store: Store;
  readonly chain: ManifestChain;
  readonly path: string;
  readonly entry: CommittedFile;
  /** Its own, since what is inferred from one file's rows need not hold for another's. */
  readonly contents: Contents;
  readonly memory: MemoryMeter;
}

/** A committed file that is being written again. It is given its rows twice: to study, then to write. */
export class RestoredFile {
  readonly #parts: Parts;
  #part: Part | undefined;
  #file: EncodedFile | undefined;
  #written = 0;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** Finds the schema that holds all the rows. An inferred one only widens, so there it is the last. */
  study(rows: readonly SinkRecord[]): void {
    this.#parts.contents.observe(rows);
    for (const row of rows) {
      const part = this.#partOf(row);
      if (!this.#fits(part)) this.#part = part;
    }
  }

  async write(rows: readonly SinkRecord[]): Promise<void> {
    const { store, chain, memory } = this.#parts;
    if (!this.#part || rows.length === 0) return;
    // Owner 0, so that the next task to open the partition clears what a crash leaves here.
    this.#file ??= new EncodedFile(this.#part, store.stage(chain.newStagedPath(0)), memory);
    for (const row of rows) {
      if (!this.#fits(this.#partOf(row))) throw this.#impossible('no one schema holds all of its records');
      this.#file.encoder.append(rowOf(row, this.#part));
    }
    this.#written += rows.length;
    await this.#file.spillIfOverBudget();
  }

  async publish(): Promise<void> {
    const { store, chain, path, entry } = this.#parts;
    if (!this.#file || this.#written !== entry.records)
      throw this.#impossible(`it had ${entry.records} records, and the topic now gives ${this.#written}`);
    const sealed = await this.#file.seal();
    await noteRestored(store, chain, entry, sealed);
    // HDFS would not replace a file that is there.
    await store.remove(path);
    await store.publish(sealed.stagedPath, path, tagsOf(entry));
    if ((await store.size(path)) === undefined)
      throw new TransientError(
        'A task opened the partition while its file was being written again. Try again.',
      );
  }

  async discard(): Promise<void> {
    if (this.#file) await this.#parts.store.remove(this.#file.staged.path).catch(() => {});
  }

  #fits({ schema }: Part): boolean {
    return this.#part !== undefined && (this.#part.schema === schema || holds(this.#part.schema, schema));
  }

  #partOf(row: SinkRecord): Part {
    const { contents, entry, path } = this.#parts;
    const part = contents.shapeOf(row).parts.find(({ name }) => name === (entry.part ?? 'values'));
    if (part && path.endsWith(part.extension)) return part;
    throw this.#impossible('the connector is no longer set to write such a file');
  }

  #impossible(reason: string): FatalError {
    const { store, path } = this.#parts;
    return new FatalError(
      `"${store.describe(path)}" cannot be written again: ${reason}. Restore it from a backup.`,
    );
  }
}
