import type { Decoder, Encoder } from '@toondepauw/node-zstd';
import { InflatedTooLargeError } from '../errors.js';
import { type Codec, onFirstUse } from './codec.js';

const library = onFirstUse<typeof import('@toondepauw/node-zstd')>('@toondepauw/node-zstd');

/** Kafka's default. */
const LEVEL = 3;
const FRAME_MAGIC = 0xfd2fb528;
const MAX_BLOCK_BYTES = 128 * 1024;
const BLOCK = { repeatedByte: 1, compressed: 2 };

function frameHeaderBytes(descriptor: number): number {
  const singleSegment = (descriptor >> 5) & 1;
  const sizeFlag = descriptor >> 6;
  const contentSize = sizeFlag === 0 ? singleSegment : 2 ** sizeFlag;
  const dictionaryId = (2 ** (descriptor & 3)) >> 1;
  return 5 + (1 - singleSegment) + dictionaryId + contentSize;
}

/** The most that frames can inflate to, from their block headers. Java's frames state no size, and the library takes no limit. */
function inflatedBound(frames: Buffer): number {
  let bound = 0;
  for (let at = 0; at < frames.length;) {
    if (frames.readUInt32LE(at) !== FRAME_MAGIC) throw new Error('it is not a frame');
    const descriptor = frames.readUInt8(at + 4);
    at += frameHeaderBytes(descriptor);
    for (let last = 0; !last;) {
      const word = frames.readUIntLE(at, 3);
      const [type, size] = [(word >> 1) & 3, word >> 3];
      last = word & 1;
      bound += type === BLOCK.compressed ? MAX_BLOCK_BYTES : size;
      at += 3 + (type === BLOCK.repeatedByte ? 1 : size);
    }
    if (descriptor & 4) at += 4;
  }
  return bound;
}

let encoder: Encoder | undefined;
let decoder: Decoder | undefined;

export const zstd: Codec = {
  compress: (plain) => (encoder ??= new (library().Encoder)(LEVEL)).encodeSync(plain),
  inflate(packed, maxBytes) {
    if (inflatedBound(packed) > maxBytes) throw new InflatedTooLargeError(maxBytes);
    return (decoder ??= new (library().Decoder)()).decodeSync(packed);
  },
};
