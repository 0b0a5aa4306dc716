import { ProtocolError } from './codec/reader.js';

export const SIZE_BYTES = 4;
/** Smaller chunks are joined as they come, so that a frame sent a byte at a time does not cost an object a byte. */
const SMALL_CHUNK_BYTES = 1024;

/** Cuts a stream into frames. Memory goes only to bytes that have arrived, whatever size a frame claims. */
export class Frames {
  readonly #chunks: Buffer[] = [];
  #buffered = 0;

  get buffered(): number {
    return this.#buffered;
  }

  push(chunk: Buffer): void {
    const last = this.#chunks.at(-1);
    if (last && last.length + chunk.length <= SMALL_CHUNK_BYTES) {
      this.#chunks[this.#chunks.length - 1] = Buffer.concat([last, chunk]);
    } else {
      this.#chunks.push(chunk);
    }
    this.#buffered += chunk.length;
  }

  /** The next frame without its size, if all of it is here. */
  next(maxBytes: number): Buffer | undefined {
    if (this.#buffered < SIZE_BYTES) return undefined;
    const size = this.#front(SIZE_BYTES).readInt32BE(0);
    if (size < 0 || size > maxBytes) {
      throw new ProtocolError(`a request claims to be ${size} bytes, and the limit is ${maxBytes}`);
    }
    const end = SIZE_BYTES + size;
    if (this.#buffered < end) return undefined;
    const front = this.#front(end);
    if (front.length === end) this.#chunks.shift();
    else this.#chunks[0] = front.subarray(end);
    this.#buffered -= end;
    return front.subarray(SIZE_BYTES, end);
  }

  /** Makes the first chunk at least this long, copying no more than that. */
  #front(length: number): Buffer {
    const [first] = this.#chunks;
    if (first && first.length >= length) return first;
    const front = Buffer.allocUnsafe(length);
    const replacements: Buffer[] = [front];
    let [filled, used] = [0, 0];
    for (const chunk of this.#chunks) {
      const copied = chunk.copy(front, filled);
      used++;
      filled += copied;
      if (copied < chunk.length) replacements.push(chunk.subarray(copied));
      if (filled === length) break;
    }
    this.#chunks.splice(0, used, ...replacements);
    return front;
  }
}
