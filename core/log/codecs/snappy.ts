import { InflatedTooLargeError } from '../errors.js';
import { type Codec, onFirstUse } from './codec.js';

const library = onFirstUse<typeof import('snappy')>('snappy');

/** Java's client frames its blocks as the xerial library does: this magic, two versions, then sized blocks. */
const XERIAL_HEADER = Buffer.from('82534e41505059000000000100000001', 'hex');
const XERIAL_MAGIC = XERIAL_HEADER.subarray(0, 8);
const BLOCK_BYTES = 32 * 1024;

/** librdkafka writes one bare block. */
function* blocksOf(packed: Buffer): Generator<Buffer, void, void> {
  if (!XERIAL_MAGIC.equals(packed.subarray(0, XERIAL_MAGIC.length))) return yield packed;
  for (let at = XERIAL_HEADER.length; at < packed.length;) {
    const end = at + 4 + packed.readUInt32BE(at);
    if (end > packed.length) throw new Error('a block is cut short');
    yield packed.subarray(at + 4, end);
    at = end;
  }
}

/** A block starts with its inflated size, and the library holds it to that. */
function inflatedSize(block: Buffer): number {
  let size = 0;
  for (let at = 0; at < 5; at++) {
    const byte = block.readUInt8(at);
    size += (byte & 127) * 128 ** at;
    if (byte < 128) return size;
  }
  throw new Error('a block has a malformed size');
}

export const snappy: Codec = {
  compress(plain) {
    const parts: Buffer[] = [XERIAL_HEADER];
    for (let at = 0; at < plain.length; at += BLOCK_BYTES) {
      const block = library().compressSync(plain.subarray(at, at + BLOCK_BYTES));
      const size = Buffer.allocUnsafe(4);
      size.writeUInt32BE(block.length);
      parts.push(size, block);
    }
    return Buffer.concat(parts);
  },
  inflate(packed, maxBytes) {
    let size = 0;
    for (const block of blocksOf(packed)) size += inflatedSize(block);
    if (size > maxBytes) throw new InflatedTooLargeError(maxBytes);
    const plain = Buffer.allocUnsafe(size);
    let at = 0;
    for (const block of blocksOf(packed)) {
      const part = library().uncompressSync(block, { asBuffer: true });
      if (typeof part !== 'string') at += part.copy(plain, at);
    }
    return plain.subarray(0, at);
  },
};
