// The global is a getter, which would be called for each record.
import { Buffer } from 'node:buffer';

const FIRST_BYTES = 16 * 1024;
/** Buffers double up to this size, so that one comes to hold a whole batch. */
const MAX_KEPT_BYTES = 2 * 1024 * 1024;
/** Text longer than this is measured, rather than given room for three bytes a character. */
const LONG_TEXT = 10_000;
/** Up to this length, a loop is faster than a call into the runtime. */
const SHORT = 64;
/** The same for text that must also be checked for escapes. */
const SHORT_TEXT = 28;
/** Room is left for this much past the end, since bytes are written several at a time. */
const WORD = 8;
const EACH_BYTE = 0x01010101;
const SURROGATE = /[\ud800-\udfff]/;
const [SPACE, QUOTE, MINUS, BACKSLASH, LAST_ASCII] = [0x20, 0x22, 0x2d, 0x5c, 0x7f];

/** The class that `subarray` uses. `Buffer.from` first calls into the runtime to check its argument, which doubles the cost. */
const View = Reflect.get(Buffer, Symbol.species) as new (
  memory: ArrayBufferLike,
  start: number,
  length: number,
) => Buffer;

/** Each number below 10,000 as four digits, the first in the lowest byte. */
const QUADS = new Int32Array(10_000).map(
  (_, n) =>
    0x30303030 + ((n / 1000) | 0) + (((n / 100) % 10) << 8) + (((n / 10) % 10) << 16) + ((n % 10) << 24),
);

function mostBytes(text: string): number {
  return text.length < LONG_TEXT ? text.length * 3 : Buffer.byteLength(text);
}

/** Subtracting from each byte sets a high bit that was clear only if some byte was smaller than what is taken. */
function needsEscape(word: number): boolean {
  const control = (word - SPACE * EACH_BYTE) | 0;
  const quote = ((word ^ (QUOTE * EACH_BYTE)) - EACH_BYTE) | 0;
  const backslash = ((word ^ (BACKSLASH * EACH_BYTE)) - EACH_BYTE) | 0;
  return ((control | quote | backslash) & ~word & (EACH_BYTE << 7)) !== 0;
}

/**
 * A little UTF-8 that is written often. It is copied eight bytes at a time, as doubles, which is quicker than any call.
 * No eight bytes of UTF-8 and zeros spell a NaN, whose bits might not be kept: that takes 0xFF, or 0x7F after a lead byte.
 */
export class Piece {
  readonly doubles: number[];
  length: number;

  constructor(text: Uint8Array) {
    const padded = Buffer.concat([text, Buffer.alloc(WORD)]);
    this.doubles = Array.from({ length: padded.length / WORD }, (_, at) => padded.readDoubleLE(at * WORD));
    this.length = text.length;
  }
}

/**
 * Builds records one after another in large buffers, since an allocation costs more than encoding a record.
 * A finished record stays valid until `rewind`; but its ArrayBuffer is shared: never transfer it.
 */
export class Slab {
  protected buffer = Buffer.alloc(0);
  #memory = this.buffer.buffer;
  #view = new DataView(this.#memory);
  #capacity = 0;
  protected start = 0;
  protected end = 0;

  /** Of the unfinished record. */
  get size(): number {
    return this.end - this.start;
  }

  /** Drops a record that was left unfinished by an error. */
  begin(): void {
    this.end = this.start;
  }

  /** Starts again over the finished records, which must be out of use. */
  rewind(): void {
    this.start = this.end = 0;
    if (this.buffer.length > MAX_KEPT_BYTES) this.#use(Buffer.alloc(0));
  }

  finish(): Buffer {
    const record = new View(this.#memory, this.start, this.end - this.start);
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

  piece({ doubles, length }: Piece): void {
    this.roomFor(length + WORD);
    const view = this.#view;
    const end = this.end + length;
    for (let at = this.end, next = 0; at < end; at += WORD) view.setFloat64(at, doubles[next++] ?? 0, true);
    this.end = end;
  }

  /** Makes the piece hold the text that was written since the record had the size `from`. */
  copyTail(from: number, piece: Piece): void {
    this.roomFor(WORD);
    const view = this.#view;
    view.setFloat64(this.end, 0);
    for (let at = this.start + from, next = 0; at < this.end; at += WORD)
      piece.doubles[next++] = view.getFloat64(at, true);
    piece.length = this.size - from;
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
    const written = this.roomFor(mostBytes(text)).write(text, this.end);
    this.end += written;
  }

  /**
   * Writes the text as a JSON string if that is quickly done, as it is for most text with no control characters.
   * Otherwise it writes nothing.
   */
  tryQuoted(text: string): boolean {
    const { length } = text;
    if (length > SHORT_TEXT)
      return this.#tryQuotedWhole(text) || (length <= SHORT && this.#tryQuotedAscii(text));
    return this.#tryQuotedAscii(text);
  }

  #tryQuotedAscii(text: string): boolean {
    const { length } = text;
    const buffer = this.roomFor(2 * length + 2);
    let at = this.end;
    buffer[at++] = QUOTE;
    for (let index = 0; index < length; index++) {
      const code = text.charCodeAt(index);
      if (code < SPACE || code > LAST_ASCII) return false;
      if (code === QUOTE || code === BACKSLASH) buffer[at++] = BACKSLASH;
      buffer[at++] = code;
    }
    buffer[at++] = QUOTE;
    this.end = at;
    return true;
  }

  /** Writes first, and then looks at four bytes at a time for one that needs an escape. */
  #tryQuotedWhole(text: string): boolean {
    const buffer = this.roomFor(mostBytes(text) + 2 + WORD);
    const view = this.#view;
    const start = this.end + 1;
    const end = start + buffer.write(text, start);
    if (end - start !== text.length && SURROGATE.test(text)) return false;
    view.setInt32(end, SPACE * EACH_BYTE);
    for (let at = start; at < end; at += 4) if (needsEscape(view.getInt32(at, true))) return false;
    buffer[start - 1] = buffer[end] = QUOTE;
    this.end = end + 1;
    return true;
  }

  /** A safe integer, in decimal. */
  integer(value: number): void {
    const buffer = this.roomFor(17 + WORD);
    if (value < 0) buffer[this.end++] = MINUS;
    const size = Math.abs(value);
    // In two halves, because arithmetic on 32 bits is several times faster than on doubles.
    if (size < 1e8) return this.#digits(size | 0);
    const high = Math.floor(size / 1e8);
    const low = (size - high * 1e8) | 0;
    this.#digits(high | 0);
    this.#quad((low / 10_000) | 0, 4);
    this.#quad(low % 10_000, 4);
  }

  /** A whole number below 10^15 that has at most this many digits, with zeros before it to make up that many. */
  padded(value: number, digits: number): void {
    if (digits > 4) {
      const high = Math.floor(value / 10_000);
      this.padded(high, digits - 4);
      return this.padded(value - high * 10_000, 4);
    }
    this.roomFor(WORD);
    this.#quad(value | 0, digits);
  }

  /** Of a number below 10^8. */
  #digits(value: number): void {
    const first = value < 10_000 ? value : (value / 10_000) | 0;
    this.#quad(first, first < 100 ? (first < 10 ? 1 : 2) : first < 1000 ? 3 : 4);
    if (value >= 10_000) this.#quad(value % 10_000, 4);
  }

  #quad(value: number, digits: number): void {
    this.#view.setInt32(this.end, (QUADS[value] ?? 0) >> (32 - 8 * digits), true);
    this.end += digits;
  }

  protected roomFor(bytes: number): Buffer {
    return this.end + bytes < this.#capacity ? this.buffer : this.#moveOn(bytes);
  }

  /** Takes the unfinished record to a new buffer. */
  #moveOn(bytes: number): Buffer {
    const usual = Math.min(Math.max(FIRST_BYTES, 2 * this.buffer.length), MAX_KEPT_BYTES);
    const next = Buffer.allocUnsafeSlow(Math.max(usual, Math.ceil(1.5 * this.size) + bytes + SHORT));
    this.end = this.buffer.copy(next, 0, this.start, this.end);
    this.start = 0;
    return this.#use(next);
  }

  #use(buffer: Buffer<ArrayBuffer>): Buffer {
    this.#memory = buffer.buffer;
    this.#capacity = buffer.length;
    this.#view = new DataView(this.#memory);
    return (this.buffer = buffer);
  }
}
