import { hasLoneSurrogate, type Decimal } from '../../data/index.js';
import { Slab } from '../slab.js';

/** The longest text whose length takes one byte in both Avro and Protobuf. */
const SHORT = 63;

/** Avro gives a length as a signed integer, which doubles it; Protobuf gives it as it is. */
export type LengthFactor = 1 | 2;

/** The pieces that Avro and Protobuf are made of. */
export class BinaryWriter extends Slab {
  byte(value: number): void {
    this.roomFor(1)[this.end++] = value;
  }

  /** A safe integer that is not negative, seven bits a byte. */
  varint(value: number): void {
    const buffer = this.roomFor(8);
    let at = this.end;
    let rest = value;
    for (; rest > 0x7fffffff; rest = Math.floor(rest / 128)) buffer[at++] = (rest & 0x7f) | 0x80;
    for (; rest > 0x7f; rest >>>= 7) buffer[at++] = (rest & 0x7f) | 0x80;
    buffer[at++] = rest;
    this.end = at;
  }

  /** The low 64 bits, in two's complement. */
  varint64(value: bigint): void {
    let rest = BigInt.asUintN(64, value);
    for (; rest > 0x7fn; rest >>= 7n) this.byte(Number(rest & 0x7fn) | 0x80);
    this.byte(Number(rest));
  }

  /** With the sign in the lowest bit. */
  zigzag(value: number | bigint): void {
    if (typeof value === 'bigint') return this.varint64((value << 1n) ^ (value >> 63n));
    const sign = value < 0 ? 1 : 0;
    const size = value < 0 ? -value - 1 : value;
    if (size < 2 ** 52) return this.varint(size * 2 + sign);
    // Doubled, it would no longer be exact.
    this.byte(((size & 0x3f) << 1) | sign | 0x80);
    this.varint(Math.floor(size / 64));
  }

  float(value: number): void {
    this.end = this.roomFor(4).writeFloatLE(value, this.end);
  }

  double(value: number): void {
    this.end = this.roomFor(8).writeDoubleLE(value, this.end);
  }

  fixed32(value: number): void {
    this.end = this.roomFor(4).writeInt32LE(value | 0, this.end);
  }

  fixed64(value: number | bigint): void {
    this.end = this.roomFor(8).writeBigInt64LE(BigInt(value), this.end);
  }

  sizedBytes(bytes: Uint8Array, factor: LengthFactor): void {
    this.varint(bytes.length * factor);
    this.bytes(bytes);
  }

  /** False, with nothing written, for text that UTF-8 cannot hold. */
  sizedText(text: string, factor: LengthFactor): boolean {
    const { length } = text;
    if (length <= SHORT) {
      const buffer = this.roomFor(length + 1);
      let at = this.end;
      let seen = 0;
      buffer[at++] = length * factor;
      for (let index = 0; index < length; index++) seen |= buffer[at++] = text.charCodeAt(index);
      if (seen <= 0x7f) {
        this.end = at;
        return true;
      }
    }
    // Most text is ASCII, whose size is its length. With room for one more character, any other text shows by writing more.
    const written = this.end - this.start;
    this.varint(length * factor);
    if (this.roomFor(length + 4).write(text, this.end, length + 4) === length) {
      this.end += length;
      return true;
    }
    this.end = this.start + written;
    if (hasLoneSurrogate(text)) return false;
    const size = Buffer.byteLength(text);
    this.varint(size * factor);
    this.roomFor(size).write(text, this.end);
    this.end += size;
    return true;
  }

  /** The same as `sizedBytes` of `decimal.toBytes()`, with no buffer for the small numbers that most decimals are. */
  sizedDecimal(decimal: Decimal, factor: LengthFactor): void {
    const unscaled = Number(decimal.unscaled);
    if (!(Math.abs(unscaled) < 2 ** 47)) return this.sizedBytes(decimal.toBytes(), factor);
    let length = 1;
    for (let half = 128; unscaled >= half || unscaled < -half; half *= 256) length++;
    const buffer = this.roomFor(length + 1);
    const at = this.end;
    buffer[at] = length * factor;
    for (let index = length, rest = unscaled; index > 0; index--, rest = Math.floor(rest / 256))
      buffer[at + index] = rest & 0xff;
    this.end = at + length + 1;
  }

  /** Leaves room for the length of what follows. `close` takes the result, and fills the length in. */
  open(): number {
    this.byte(0);
    return this.end - this.start;
  }

  close(mark: number): void {
    const length = this.end - this.start - mark;
    let extra = 0;
    for (let rest = length; rest > 0x7f; rest >>>= 7) extra++;
    const buffer = this.roomFor(extra + 8);
    const from = this.start + mark;
    if (extra > 0) buffer.copyWithin(from + extra, from, from + length);
    this.end = from - 1;
    this.varint(length);
    this.end += length;
  }
}
