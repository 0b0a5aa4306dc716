const SLAB_BYTES = 256 * 1024;
const MAX_UTF8_BYTES_PER_UNIT = 3;
const NOTHING = new Uint8Array(0);

/**
 * Cuts records from large buffers, since an allocation costs more than encoding a record. No byte is written
 * twice, so a result stays valid for as long as it is held; but its ArrayBuffer is shared: never transfer it.
 */
export class Slab {
  #buffer = Buffer.alloc(0);
  #used = 0;

  /** The prefix, then the text in UTF-8. */
  write(text: string, prefix: Uint8Array = NOTHING): Buffer {
    const most = prefix.length + text.length * MAX_UTF8_BYTES_PER_UNIT;
    if (most > SLAB_BYTES / 4) return Buffer.concat([prefix, Buffer.from(text)]);
    if (this.#used + most >= this.#buffer.length) {
      this.#buffer = Buffer.allocUnsafeSlow(SLAB_BYTES);
      this.#used = 0;
    }
    const start = this.#used;
    if (prefix.length > 0) this.#buffer.set(prefix, start);
    this.#used += prefix.length;
    this.#used += this.#buffer.write(text, this.#used);
    return this.#buffer.subarray(start, this.#used);
  }
}
