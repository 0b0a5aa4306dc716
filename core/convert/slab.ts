const SLAB_BYTES = 256 * 1024;
/** Buffers double up to this size, so that one comes to hold a whole batch. */
const MAX_KEPT_BYTES = 2 * 2 ** 20;
/** Up to this length, a loop is faster than a call into the runtime. */
const SHORT = 64;
const [SPACE, QUOTE, MINUS, ZERO, BACKSLASH, LAST_ASCII] = [0x20, 0x22, 0x2d, 0x30, 0x5c, 0x7f];

/**
 * Builds records one after another in large buffers, since an allocation costs more than encoding a record.
 * A finished record stays valid until `rewind`; but its ArrayBuffer is shared: never transfer it.
 */
export class Slab {
  protected buffer = Buffer.alloc(0);
  #memory = this.buffer.buffer;
  protected start = 0;
  protected end = 0;
  /** Replaced whenever bytes that were written move, or may be written over. */
  layout: object = {};

  get offset(): number {
    return this.end;
  }

  /** Drops a record that was left unfinished by an error. */
  begin(): void {
    if (this.end !== this.start) this.layout = {};
    this.end = this.start;
  }

  /** Starts again over the finished records, which must be out of use. */
  rewind(): void {
    this.start = this.end = 0;
    this.layout = {};
    if (this.buffer.length > MAX_KEPT_BYTES) this.#memory = (this.buffer = Buffer.alloc(0)).buffer;
  }

  finish(): Buffer {
    const record = Buffer.from(this.#memory, this.start, this.end - this.start);
    this.start = this.end;
    return record;
  }

  bytes(bytes: Uint8Array): void {
    const { length } = bytes;
    const buffer = this.roomFor(length);
    const at = this.end;
    if (length > SHORT) buffer.set(bytes, at);
    else for (let index = 0; index < length; index++) buffer[at + index] = bytes[index] ?? 0;
    this.end = at + length;
  }

  /** Writes again what lies between two offsets that were taken under the present `layout`. */
  repeat(from: number, to: number): void {
    const { buffer, end } = this;
    if (end + to - from >= buffer.length) return this.bytes(buffer.subarray(from, to));
    buffer.copyWithin(end, from, to);
    this.end = end + to - from;
  }

  /** In UTF-8. */
  text(text: string): void {
    const { length } = text;
    if (length <= SHORT) {
      const buffer = this.roomFor(length);
      let at = this.end;
      let seen = 0;
      for (let index = 0; index < length; index++) seen |= buffer[at++] = text.charCodeAt(index);
      if (seen <= LAST_ASCII) return void (this.end = at);
    }
    const most = length * 3 < SLAB_BYTES / 8 ? length * 3 : Buffer.byteLength(text);
    const written = this.roomFor(most).write(text, this.end);
    this.end += written;
  }

  /** Writes the text between quotes if it is short ASCII that JSON need not escape; otherwise writes nothing. */
  tryQuoted(text: string): boolean {
    const { length } = text;
    if (length > SHORT) return false;
    const buffer = this.roomFor(length + 2);
    let at = this.end;
    buffer[at++] = QUOTE;
    for (let index = 0; index < length; index++) {
      const code = text.charCodeAt(index);
      if (code < SPACE || code > LAST_ASCII || code === QUOTE || code === BACKSLASH) return false;
      buffer[at++] = code;
    }
    buffer[at++] = QUOTE;
    this.end = at;
    return true;
  }

  /** A safe integer, in decimal. */
  integer(value: number): void {
    const buffer = this.roomFor(17);
    if (value < 0) buffer[this.end++] = MINUS;
    const size = Math.abs(value);
    // In two halves, because arithmetic on 32 bits is several times faster than on doubles.
    const high = size < 1e9 ? 0 : Math.floor(size / 1e9);
    if (high > 0) this.#digits(high, 1);
    this.#digits(size - high * 1e9, high > 0 ? 9 : 1);
  }

  #digits(value: number, atLeast: number): void {
    let count = 1;
    for (let bound = 10; value >= bound; bound *= 10) count++;
    const buffer = this.buffer;
    const start = this.end;
    this.end = start + Math.max(count, atLeast);
    for (let at = this.end - 1, rest = value | 0; at >= start; at--) {
      const next = (rest / 10) | 0;
      buffer[at] = ZERO + rest - next * 10;
      rest = next;
    }
  }

  protected roomFor(bytes: number): Buffer {
    return this.end + bytes < this.buffer.length ? this.buffer : this.#moveOn(bytes);
  }

  /** Takes the unfinished record to a new buffer. */
  #moveOn(bytes: number): Buffer {
    const usual = Math.min(Math.max(SLAB_BYTES, 2 * this.buffer.length), MAX_KEPT_BYTES);
    const next = Buffer.allocUnsafeSlow(Math.max(usual, 2 * (this.end - this.start) + bytes + SHORT));
    this.end = this.buffer.copy(next, 0, this.start, this.end);
    this.start = 0;
    this.layout = {};
    this.#memory = next.buffer;
    return (this.buffer = next);
  }
}
