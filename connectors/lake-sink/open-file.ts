import type { Value } from '../../core/sdk/index.js';
import type { StagedFile } from '../storage/store.js';
import type { SealedFile } from './commit/series.js';
import type { FileEncoder } from './format.js';

/** A data file that is still taking records. It reaches the store only when spilled or sealed. */
export class OpenFile {
  readonly encoder: FileEncoder;
  readonly staged: StagedFile;
  readonly #topic: string;
  #records = 0;
  #bytes = 0;
  #firstOffset = 0;
  #lastOffset = 0;

  constructor(topic: string, encoder: FileEncoder, staged: StagedFile) {
    this.#topic = topic;
    this.encoder = encoder;
    this.staged = staged;
  }

  append(value: Value, offset: number): void {
    this.encoder.append(value);
    if (this.#records++ === 0) this.#firstOffset = offset;
    this.#lastOffset = offset;
  }

  spill(): Promise<void> {
    return this.staged.append(this.#counted(this.encoder.drain()));
  }

  async seal(partition: number): Promise<SealedFile> {
    await this.staged.seal(this.#counted(this.encoder.finish()));
    return {
      topic: this.#topic,
      partition,
      firstOffset: this.#firstOffset,
      lastOffset: this.#lastOffset,
      stagedPath: this.staged.path,
      records: this.#records,
      bytes: this.#bytes,
    };
  }

  #counted(pieces: Uint8Array[]): Uint8Array[] {
    for (const piece of pieces) this.#bytes += piece.length;
    return pieces;
  }
}
