import { InflatedTooLargeError } from '../errors.js';
import { type Codec, onFirstUse } from './codec.js';

const library = onFirstUse<typeof import('lz4-napi')>('lz4-napi');

const FRAME_MAGIC = 0x184d2204;
const FLAG = { dictionary: 0x01, contentChecksum: 0x04, contentSize: 0x08, blockChecksum: 0x10 };
const STORED = 0x8000_0000;
/** One byte of a block adds at most this much to the length of a match. */
const MAX_RATIO = 255;

/** The most that a frame can inflate to, from its block headers. The library takes no limit. */
function inflatedBound(frame: Buffer): number {
  if (frame.readUInt32LE(0) !== FRAME_MAGIC) throw new Error('it is not a frame');
  const flags = frame.readUInt8(4);
  const maxBlockBytes = 2 ** (8 + 2 * ((frame.readUInt8(5) >> 4) & 7));
  let at = 7 + (flags & FLAG.contentSize ? 8 : 0) + (flags & FLAG.dictionary ? 4 : 0);
  let bound = 0;
  for (let word = frame.readUInt32LE(at); word !== 0; word = frame.readUInt32LE(at)) {
    const size = word & ~STORED;
    bound += word & STORED ? size : Math.min(maxBlockBytes, size * MAX_RATIO);
    at += 4 + size + (flags & FLAG.blockChecksum ? 4 : 0);
  }
  if (at + (flags & FLAG.contentChecksum ? 8 : 4) !== frame.length) throw new Error('it is not one frame');
  return bound;
}

export const lz4: Codec = {
  compress: (plain) => library().compressFrameSync(plain),
  inflate(packed, maxBytes) {
    if (inflatedBound(packed) > maxBytes) throw new InflatedTooLargeError(maxBytes);
    return library().decompressFrameSync(packed);
  },
};
