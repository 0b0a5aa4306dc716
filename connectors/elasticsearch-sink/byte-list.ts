const FIRST_BYTES = 4096;
/** Text longer than this is measured, rather than given room for three bytes a character. */
const LONG_TEXT = 16 * 1024;

/** Bytes that are added to at the end. Lowering `length` keeps the memory, to be written over. */
export class ByteList {
  length = 0;
  #memory = Buffer.allocUnsafe(FIRST_BYTES);

  view(start = 0, end = this.length): Buffer {
    return this.#memory.subarray(start, end);
  }

  addText(text: string): void {
    this.#reserve(text.length > LONG_TEXT ? Buffer.byteLength(text) : text.length * 3);
    this.length += this.#memory.write(text, this.length);
  }

  addBytes(bytes: Uint8Array): void {
    this.#reserve(bytes.length);
    this.#memory.set(bytes, this.length);
    this.length += bytes.length;
  }

  #reserve(bytes: number): void {
    if (this.length + bytes <= this.#memory.length) return;
    const larger = Buffer.allocUnsafe(Math.max(this.length + bytes, Math.ceil(this.#memory.length * 1.5)));
    this.#memory.copy(larger, 0, 0, this.length);
    this.#memory = larger;
  }
}
