import { crc32c } from '@node-rs/crc32';
import type { StagedFile } from '../../storage/store.js';
import type { FileEncoder, MemoryMeter } from '../format.js';
import { MEMORY_BUDGET, type Spillable } from './budget.js';
import type { Part } from './contents.js';

/** Less than this is not worth a row group. */
const MIN_SPILL_BYTES = 256 * 1024;

export interface Digest {
  readonly bytes: number;
  readonly crc32c: number;
}

export interface SealedPart extends Digest {
  readonly part: Part;
  readonly stagedPath: string;
}

export const EMPTY_DIGEST: Digest = { bytes: 0, crc32c: 0 };

export function extended(digest: Digest, piece: Uint8Array): Digest {
  return { bytes: digest.bytes + piece.length, crc32c: crc32c(piece, digest.crc32c) };
}

/** One file's way from an encoder to the store, which it reaches only when spilled or sealed. */
export class EncodedFile implements Spillable {
  readonly part: Part;
  readonly encoder: FileEncoder;
  readonly staged: StagedFile;
  digest = EMPTY_DIGEST;
  readonly #memory: MemoryMeter;

  constructor(part: Part, staged: StagedFile, memory: MemoryMeter) {
    this.part = part;
    this.encoder = part.format.open(part.schema, memory);
    this.staged = staged;
    this.#memory = memory;
  }

  get bufferedBytes(): number {
    return this.encoder.bufferedBytes;
  }

  spill(): Promise<void> {
    return this.staged.append(this.#counted(this.encoder.drain()));
  }

  /** For one of a few files that are filled at a time. */
  async spillIfOverBudget(): Promise<void> {
    if (this.#memory.bytes > MEMORY_BUDGET && this.bufferedBytes >= MIN_SPILL_BYTES) await this.spill();
  }

  async seal(): Promise<SealedPart> {
    await this.staged.seal(this.#counted(this.encoder.finish()));
    return { ...this.digest, part: this.part, stagedPath: this.staged.path };
  }

  #counted(pieces: Uint8Array[]): Uint8Array[] {
    this.digest = pieces.reduce(extended, this.digest);
    return pieces;
  }
}
