import { Decimal, int64, MAX_DECIMAL_DIGITS } from '../../data/index.js';
import { decodeUtf8 } from '../utf8.js';

/** Everything that walks a value recurses, so depth is bounded where values come in. Any JSON that we read fits. */
export const MAX_DEPTH = 512;
/** Up to this size, a record's strings are cut from one copy of it as text: one call into the runtime for them all. */
const SMALL_RECORD = 2048;

/** Bytes that do not follow their schema. The message completes "it ...", and never quotes them. */
export class Malformed extends Error {}

/** Reads the pieces that Avro and Protobuf are made of. No length is believed before its bytes are seen. */
export class BinaryReader {
  #latin1: string | undefined;

  constructor(
    readonly buffer: Buffer,
    public at = 0,
  ) {}

  get left(): number {
    return this.buffer.length - this.at;
  }

  byte(): number {
    return this.buffer[this.at++] ?? endsEarly();
  }

  /** Unsigned, of up to 64 bits. */
  varint(): number | bigint {
    const start = this.at;
    const first = this.byte();
    if (first < 0x80) return first;
    const value = (first & 0x7f) + this.#higherBits(128);
    return value <= Number.MAX_SAFE_INTEGER ? value : this.#exactly(start);
  }

  /** With the sign in the lowest bit. */
  zigzag(): number | bigint {
    const start = this.at;
    const first = this.byte();
    if (first < 0x80) return (first >> 1) ^ -(first & 1);
    const size = ((first & 0x7f) >> 1) + this.#higherBits(64);
    if (size < Number.MAX_SAFE_INTEGER) return first & 1 ? -size - 1 : size;
    const bits = this.#exactly(start);
    return int64((bits >> 1n) ^ -(bits & 1n));
  }

  float(): number {
    return this.buffer.readFloatLE(this.skip(4));
  }

  double(): number {
    return this.buffer.readDoubleLE(this.skip(8));
  }

  bytes(length: number | bigint): Buffer {
    return this.buffer.subarray(this.skip(length), this.at);
  }

  text(length: number | bigint): string {
    const start = this.skip(length);
    const { buffer, at: end } = this;
    if (buffer.length <= SMALL_RECORD) {
      let seen = 0;
      for (let at = start; at < end; at++) seen |= buffer[at] ?? 0;
      if (seen < 0x80) return (this.#latin1 ??= buffer.toString('latin1')).slice(start, end);
    }
    return decodeUtf8(buffer, start, end) ?? malformed('has a string that is not UTF-8');
  }

  decimal(length: number | bigint, scale: number): Decimal {
    if (length < 1 || length > MAX_DECIMAL_DIGITS / 2) malformed(`has a decimal of ${length} bytes`);
    if (length > 6) return Decimal.fromBytes(this.bytes(length), scale);
    return new Decimal(BigInt(this.buffer.readIntBE(this.skip(length), Number(length))), scale);
  }

  /** Gives the position of the bytes that it passes. */
  skip(length: number | bigint): number {
    if (length < 0) malformed('has a negative length');
    if (typeof length === 'bigint' || length > this.left) return endsEarly();
    return (this.at += length) - length;
  }

  /** Rounded beyond 2^53. */
  #higherBits(firstWeight: number): number {
    let value = 0;
    for (let weight = firstWeight, count = 1; count < 10; weight *= 128, count++) {
      const byte = this.byte();
      value += (byte & 0x7f) * weight;
      if (byte < 0x80) return value;
    }
    return malformed('has an integer of more than 64 bits');
  }

  #exactly(start: number): bigint {
    let value = 0n;
    for (let at = this.at - 1; at >= start; at--)
      value = (value << 7n) | BigInt((this.buffer[at] ?? 0) & 0x7f);
    return value >> 64n === 0n ? value : malformed('has an integer of more than 64 bits');
  }
}

export function malformed(problem: string): never {
  throw new Malformed(problem);
}

function endsEarly(): never {
  return malformed('ends too early');
}
