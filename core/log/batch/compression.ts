import type { Codec } from '../codecs/codec.js';
import { gzip } from '../codecs/gzip.js';
import { lz4 } from '../codecs/lz4.js';
import { snappy } from '../codecs/snappy.js';
import { zstd } from '../codecs/zstd.js';
import { asError, CorruptBatchError } from '../errors.js';
import { AT, ATTRIBUTE, type Batch, HEADER_BYTES } from './header.js';

/** In the order of their numbers in a batch's attributes. */
export const CODEC_NAMES = ['none', 'gzip', 'snappy', 'lz4', 'zstd'] as const;
export type CodecName = (typeof CODEC_NAMES)[number];

/** The records of one compressed batch inflate to no more than this. */
export const MAX_INFLATED_BYTES = 64 * 1024 * 1024;

export const CODECS: Readonly<Record<Exclude<CodecName, 'none'>, Codec>> = { gzip, snappy, lz4, zstd };

export function codecOf(attributes: number): CodecName {
  const name = CODEC_NAMES[attributes & ATTRIBUTE.codec];
  if (!name) throw new CorruptBatchError(`a batch has the unknown codec ${attributes & ATTRIBUTE.codec}`);
  return name;
}

/** A batch's records, inflated if need be. */
export function recordBytes({ header, bytes }: Batch): Buffer {
  const name = codecOf(header.attributes);
  const stored = bytes.subarray(HEADER_BYTES);
  if (name === 'none') return stored;
  try {
    return CODECS[name].inflate(stored, MAX_INFLATED_BYTES);
  } catch (error) {
    if (error instanceof CorruptBatchError) throw error;
    throw new CorruptBatchError(`a batch is not valid ${name}: ${asError(error).message}`);
  }
}

/** Whether a reader would take it. Some codecs are judged by an upper bound, so a large batch is tried. */
function staysReadable(codec: Codec, packed: Buffer, plainBytes: number): boolean {
  try {
    if (plainBytes > MAX_INFLATED_BYTES / 32) codec.inflate(packed, MAX_INFLATED_BYTES);
    return true;
  } catch {
    return false;
  }
}

/** Compresses a plain batch; the caller seals the result. One that would not shrink, or inflate too far, stays plain. */
export function compressBatch(plain: Buffer, name: CodecName): Buffer {
  if (name === 'none' || plain.length === HEADER_BYTES) return plain;
  const packed = CODECS[name].compress(plain.subarray(HEADER_BYTES));
  if (HEADER_BYTES + packed.length >= plain.length || !staysReadable(CODECS[name], packed, plain.length))
    return plain;
  const batch = Buffer.concat([plain.subarray(0, HEADER_BYTES), packed]);
  batch.writeInt32BE(batch.length - AT.leaderEpoch, AT.length);
  batch.writeInt16BE(batch.readInt16BE(AT.attributes) | CODEC_NAMES.indexOf(name), AT.attributes);
  return batch;
}
