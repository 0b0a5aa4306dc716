import type { Value } from '../../../core/sdk/index.js';
import { LONE_SURROGATE } from '../schema/untyped.js';

const EMPTY = Buffer.alloc(0);
/** Up to this length, a loop copies ASCII faster than a call into Node does. */
const SHORT_TEXT = 32;

/** A growing run of bytes in Parquet's PLAIN encoding, kept off the JavaScript heap. */
export class PlainValues {
  readonly #onResize: (change: number) => void;
  #buffer = EMPTY;
  #view = new DataView(EMPTY.buffer, 0, 0);
  /** May be lowered, to take back the last values. */
  length = 0;

  constructor(onResize: (change: number) => void) {
    this.#onResize = onResize;
  }

  /** Valid until the next write. */
  get written(): Buffer {
    return this.#buffer.subarray(0, this.length);
  }

  byte(value: number): void {
    const at = this.#take(1);
    this.#buffer[at] = value;
  }

  int32(value: number): void {
    const at = this.#take(4);
    this.#view.setInt32(at, value, true);
  }

  int64(value: number | bigint): void {
    const at = this.#take(8);
    if (typeof value === 'bigint') return this.#view.setBigInt64(at, value, true);
    this.#view.setUint32(at, value >>> 0, true);
    this.#view.setInt32(at + 4, Math.floor(value / 2 ** 32), true);
  }

  /** Big-endian in 9 to 16 bytes, as wide decimals are. */
  wideInteger(value: bigint, width: number): void {
    const at = this.#take(width);
    this.#view.setBigInt64(at, value >> BigInt(width * 8 - 64));
    this.#view.setBigInt64(at + width - 8, value);
  }

  float32(value: number): void {
    const at = this.#take(4);
    this.#view.setFloat32(at, value, true);
  }

  float64(value: number): void {
    const at = this.#take(8);
    this.#view.setFloat64(at, value, true);
  }

  bytes(value: Uint8Array): void {
    this.int32(value.length);
    const at = this.#take(value.length);
    this.#buffer.set(value, at);
  }

  /** With no length before it. */
  copy(source: Uint8Array, start: number, size: number): void {
    const at = this.#take(size);
    const buffer = this.#buffer;
    if (size > SHORT_TEXT)
      buffer.set(size === source.length ? source : source.subarray(start, start + size), at);
    else for (let i = 0; i < size; i++) buffer[at + i] = source[start + i] ?? 0;
  }

  holdsAt(at: number, source: Uint8Array, start: number, size: number): boolean {
    const buffer = this.#buffer;
    for (let i = 0; i < size; i++) if (buffer[at + i] !== source[start + i]) return false;
    return true;
  }

  /** False if UTF-8 cannot hold the text; what was written must then be taken back. */
  text(value: string): boolean {
    const units = value.length;
    const start = this.#take(4 + (units > 4096 ? Buffer.byteLength(value) : units * 3)) + 4;
    const buffer = this.#buffer;
    let size = 0;
    if (units <= SHORT_TEXT) {
      for (let code; size < units && (code = value.charCodeAt(size)) < 0x80; size++)
        buffer[start + size] = code;
    }
    if (size < units) size = buffer.write(value, start, this.length - start, 'utf8');
    this.#view.setInt32(start - 4, size, true);
    this.length = start + size;
    return size === units || !LONE_SURROGATE.test(value);
  }

  release(): void {
    this.length = 0;
    this.#use(EMPTY);
  }

  #take(size: number): number {
    const at = this.length;
    if (at + size > this.#buffer.length) {
      const larger = Buffer.allocUnsafeSlow(Math.max(at + size, this.#buffer.length * 2, 256));
      this.#buffer.copy(larger, 0, 0, at);
      this.#use(larger);
    }
    this.length = at + size;
    return at;
  }

  #use(buffer: Buffer<ArrayBuffer>): void {
    this.#onResize(buffer.length - this.#buffer.length);
    this.#buffer = buffer;
    this.#view = new DataView(buffer.buffer, buffer.byteOffset, buffer.length);
  }
}

/** False for a value that is not an int64. */
export function putInt64(out: PlainValues, value: Value): boolean {
  if (typeof value !== 'number' && typeof value !== 'bigint') return false;
  out.int64(value);
  return typeof value === 'number' ? Number.isSafeInteger(value) : BigInt.asIntN(64, value) === value;
}
