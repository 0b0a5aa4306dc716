import { randomBytes } from 'node:crypto';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { crc32 } from '@node-rs/crc32';
import { compressSync, uncompressSync } from 'snappy';
import { BinaryWriter } from '../../../../core/convert/codecs.js';
import type { Framing } from '../block-file.js';
import { MAX_UNIT_BYTES, zstdCompress, zstdExpand } from '../compression.js';

export const AVRO_MAGIC = Buffer.from('Obj\x01');
export const SYNC_BYTES = 16;
/** The Java library's default. */
const BLOCK_BYTES = 64_000;

export interface BlockCodec {
  readonly compress: (rows: Buffer) => Uint8Array[];
  readonly expand: (block: Buffer) => Buffer;
}

export const BLOCK_CODECS = {
  null: { compress: (rows) => [rows], expand: (block) => block },
  deflate: {
    compress: (rows) => [deflateRawSync(rows)],
    expand: (block) => inflateRawSync(block, { maxOutputLength: MAX_UNIT_BYTES }),
  },
  snappy: {
    compress: (rows) => [compressSync(rows), checksumOf(rows)],
    expand(block) {
      const rows = Buffer.from(uncompressSync(block.subarray(0, -4)));
      if (!checksumOf(rows).equals(block.subarray(-4)))
        throw new Error('a block does not match its checksum');
      return rows;
    },
  },
  zstandard: { compress: (rows) => [zstdCompress(rows)], expand: zstdExpand },
} satisfies Record<string, BlockCodec>;

function checksumOf(rows: Buffer): Buffer {
  const checksum = Buffer.alloc(4);
  checksum.writeUInt32BE(crc32(rows));
  return checksum;
}

const out = new BinaryWriter();

/** The framing of one object container file. `metadata` holds at least `avro.schema`. */
export function container(
  codec: keyof typeof BLOCK_CODECS,
  metadata: Readonly<Record<string, string>>,
): Framing {
  const sync = randomBytes(SYNC_BYTES);
  return {
    blockBytes: BLOCK_BYTES,
    start() {
      const entries = Object.entries({ ...metadata, 'avro.codec': codec });
      out.rewind();
      out.zigzag(entries.length);
      for (const text of entries.flat()) out.sizedBytes(Buffer.from(text), 2);
      out.zigzag(0);
      return [Buffer.concat([AVRO_MAGIC, out.finish(), sync])];
    },
    block(rows, count) {
      const pieces = BLOCK_CODECS[codec].compress(rows);
      out.rewind();
      out.zigzag(count);
      out.zigzag(pieces.reduce((size, piece) => size + piece.length, 0));
      return [Buffer.from(out.finish()), ...pieces, sync];
    },
    end: () => [],
  };
}
