import type { Value } from '../../../core/sdk/index.js';
import type { FileEncoder, MemoryMeter } from '../format.js';
import { PlainValues } from '../parquet/plain-values.js';

/** The rough heap size of an encoder. */
const ENCODER_BYTES = 2000;

/** How one file's rows are wrapped. Its functions are called in this order, `block` any number of times. */
export interface Framing {
  /** The size of rows at which a block ends. */
  readonly blockBytes: number;
  start(): Uint8Array[];
  /** `rows` is valid only during the call, and may be among the pieces returned. */
  block(rows: Buffer, count: number): Uint8Array[];
  end(): Uint8Array[];
}

/** Gives a row's bytes, which need last only until its next call, or throws a BadRecordError. */
export type RowEncoder = (value: Value) => Uint8Array;

/** A file of rows one after another, which are framed and compressed a block at a time. */
export class BlockFile implements FileEncoder {
  readonly retainedBytes: number;
  bufferedBytes = 0;
  readonly #encode: RowEncoder;
  readonly #framing: Framing;
  readonly #memory: MemoryMeter;
  readonly #rows = new PlainValues((change) => this.#hold(change));
  readonly #ready: Uint8Array[];
  #count = 0;

  constructor(encode: RowEncoder, framing: Framing, memory: MemoryMeter) {
    this.#encode = encode;
    this.#framing = framing;
    this.#memory = memory;
    this.#ready = framing.start();
    this.retainedBytes = this.#ready.reduce((sum, piece) => sum + piece.length, ENCODER_BYTES);
  }

  append(value: Value): void {
    const row = this.#encode(value);
    this.#rows.copy(row, 0, row.length);
    this.#count++;
    if (this.#rows.length >= this.#framing.blockBytes) this.#endBlock();
  }

  check(value: Value): void {
    this.#encode(value);
  }

  drain(): Uint8Array[] {
    if (this.#count > 0) this.#endBlock();
    this.#rows.release();
    this.#hold(-this.bufferedBytes);
    return this.#ready.splice(0);
  }

  finish(): Uint8Array[] {
    return [...this.drain(), ...this.#framing.end()];
  }

  #endBlock(): void {
    const block = Buffer.concat(this.#framing.block(this.#rows.written, this.#count));
    this.#ready.push(block);
    this.#hold(block.length);
    this.#rows.length = this.#count = 0;
  }

  #hold(change: number): void {
    this.bufferedBytes += change;
    this.#memory.bytes += change;
  }
}
