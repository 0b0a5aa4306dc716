import { CorruptBatchError } from '../errors.js';

/** What `subarray` makes, at half the cost of `Buffer.from`. */
const View = Reflect.get(Buffer, Symbol.species) as new (
  memory: ArrayBufferLike,
  start: number,
  length: number,
) => Buffer;

/** Reads the varints and fields of a batch's records. Only `field` allocates. */
export class RecordCursor {
  at = 0;

  // Asking a view for these is a call into the runtime, which `subarray` would make for each field.
  readonly #memory: ArrayBufferLike;
  readonly #base: number;

  constructor(readonly bytes: Buffer) {
    this.#memory = bytes.buffer;
    this.#base = bytes.byteOffset;
  }

  /** A 32-bit varint, as lengths and offset deltas are. */
  int(): number {
    let zigzag = 0;
    for (let shift = 0; shift <= 28; shift += 7) {
      const byte = this.bytes[this.at++];
      if (byte === undefined || (shift === 28 && byte > 15)) break;
      zigzag |= (byte & 127) << shift;
      if (byte < 128) return (zigzag >>> 1) ^ -(zigzag & 1);
    }
    throw new CorruptBatchError('a record holds a malformed number');
  }

  /** A 64-bit varint, as timestamp deltas are. Exact up to 2^52. */
  long(): number {
    let zigzag = 0;
    for (let weight = 1; weight <= 2 ** 63; weight *= 128) {
      const byte = this.bytes[this.at++];
      if (byte === undefined) break;
      zigzag += (byte & 127) * weight;
      if (byte < 128) return zigzag & 1 ? -(zigzag + 1) / 2 : zigzag / 2;
    }
    throw new CorruptBatchError('a record holds a malformed number');
  }

  /** Passes a field, and returns its length: negative for null. */
  skip(): number {
    const length = this.int();
    if (length > this.bytes.length - this.at) throw new CorruptBatchError('a record runs past its batch');
    if (length > 0) this.at += length;
    return length;
  }

  field(): Buffer | null {
    const length = this.skip();
    return length < 0 ? null : new View(this.#memory, this.#base + this.at - length, length);
  }

  /** Passes a record's length and its unused attributes, and returns where the record must end. */
  startRecord(): number {
    const length = this.int();
    return this.at++ + length;
  }

  headerCount(): number {
    const count = this.int();
    if (count < 0) throw new CorruptBatchError('a record has a negative count of headers');
    return count;
  }

  endRecord(end: number): void {
    if (this.at !== end) throw new CorruptBatchError('a record is not as long as it claims');
  }

  endBatch(): void {
    if (this.at !== this.bytes.length) throw new CorruptBatchError('a batch has bytes after its last record');
  }
}
