const FIRST_BLOCK_BYTES = 512;
const MAX_BLOCK_BYTES = 64 * 1024;
/** Below this, a copy costs less than another chunk does. */
const SHARE_FROM_BYTES = 2048;

/** Builds a message as a list of chunks, so that records go from the log to the socket without a copy. */
export class Writer {
  readonly #chunks: Buffer[] = [];
  #block = Buffer.allocUnsafe(FIRST_BLOCK_BYTES);
  #start = 0;
  #at = 0;

  int8(value: number): void {
    this.#at = this.#room(1).writeInt8(value, this.#at);
  }

  int16(value: number): void {
    this.#at = this.#room(2).writeInt16BE(value, this.#at);
  }

  int32(value: number): void {
    this.#at = this.#room(4).writeInt32BE(value, this.#at);
  }

  float64(value: number): void {
    this.#at = this.#room(8).writeDoubleBE(value, this.#at);
  }

  varint(value: number): void {
    const block = this.#room(5);
    for (; value >= 0x80; value >>>= 7) block[this.#at++] = (value & 0x7f) | 0x80;
    block[this.#at++] = value;
  }

  text(value: string, byteLength: number): void {
    const written = this.#room(byteLength).write(value, this.#at);
    this.#at += written;
  }

  /** The bytes must not change until the message has been sent. */
  raw(bytes: Uint8Array): void {
    if (bytes.length < SHARE_FROM_BYTES) {
      this.#room(bytes.length).set(bytes, this.#at);
      this.#at += bytes.length;
    } else {
      this.#cut();
      this.#chunks.push(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
    }
  }

  finish(): Buffer[] {
    this.#cut();
    return this.#chunks;
  }

  #room(length: number): Buffer {
    if (this.#at + length > this.#block.length) {
      this.#cut();
      this.#block = Buffer.allocUnsafe(Math.max(length, Math.min(4 * this.#block.length, MAX_BLOCK_BYTES)));
      this.#start = this.#at = 0;
    }
    return this.#block;
  }

  #cut(): void {
    if (this.#at > this.#start) this.#chunks.push(this.#block.subarray(this.#start, this.#at));
    this.#start = this.#at;
  }
}

export function sizeOf(chunks: readonly Buffer[]): number {
  return chunks.reduce((size, chunk) => size + chunk.length, 0);
}
