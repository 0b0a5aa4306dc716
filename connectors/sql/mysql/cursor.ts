import { int64 } from '../../../core/sdk/index.js';

/** Reads the protocol's little-endian fields in order. Reading past the end throws a RangeError. */
export class Cursor {
  constructor(
    readonly bytes: Buffer,
    public at = 0,
  ) {}

  get isDone(): boolean {
    return this.at >= this.bytes.length;
  }

  /** Passes `length` bytes, and returns where they start. */
  skip(length: number): number {
    const start = this.at;
    if ((this.at += length) > this.bytes.length) throw new RangeError('a field runs past the end');
    return start;
  }

  byte(): number {
    return this.bytes.readUInt8(this.at++);
  }

  /** Of up to six bytes. */
  uint(length: number): number {
    return this.bytes.readUIntLE(this.skip(length), length);
  }

  /** Of up to six bytes, the most significant first. */
  uintBE(length: number): number {
    return length === 0 ? 0 : this.bytes.readUIntBE(this.skip(length), length);
  }

  integer(length: number, unsigned: boolean): number | bigint {
    const start = this.skip(length);
    if (length < 8)
      return unsigned ? this.bytes.readUIntLE(start, length) : this.bytes.readIntLE(start, length);
    const high = unsigned ? this.bytes.readUInt32LE(start + 4) : this.bytes.readInt32LE(start + 4);
    if (high < 2 ** 21 && high > -(2 ** 21)) return high * 2 ** 32 + this.bytes.readUInt32LE(start);
    return int64(unsigned ? this.bytes.readBigUInt64LE(start) : this.bytes.readBigInt64LE(start));
  }

  /** The protocol's length-encoded integer. */
  packed(): number {
    const first = this.byte();
    if (first < 0xfb) return first;
    return first === 0xfe ? Number(this.integer(8, true)) : this.uint(first === 0xfc ? 2 : 3);
  }

  slice(length: number): Buffer {
    return this.bytes.subarray(this.skip(length), this.at);
  }

  text(length: number): string {
    return this.bytes.toString('utf8', this.skip(length), this.at);
  }
}

export function hasBit(bytes: Buffer, start: number, bit: number): boolean {
  return (((bytes[start + (bit >> 3)] ?? 0) >> (bit & 7)) & 1) === 1;
}
