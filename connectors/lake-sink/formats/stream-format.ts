import { constants, deflateRawSync } from 'node:zlib';
import { crc32 } from '@node-rs/crc32';
import { perSchema, type Schema } from '../../../core/sdk/index.js';
import type { Format } from '../format.js';
import { BlockFile, type Framing, type RowEncoder } from './block-file.js';
import type { FormatSettings } from './config.js';

const BLOCK_BYTES = 250 * 1024;
/** Deflate, with no name or time, from an unknown system. */
const GZIP_HEADER = Buffer.from([0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff]);
const LAST_DEFLATE_BLOCK = Buffer.from([3, 0]);

export interface StreamLayout {
  readonly header?: Buffer;
  readonly encode: RowEncoder;
}

/** A format whose file is nothing but its rows, perhaps after a header, and perhaps gzipped as a whole. */
export function streamFormat(
  { extension, needsSchema }: Pick<Format, 'extension' | 'needsSchema'>,
  settings: FormatSettings,
  layOut: (schema: Schema) => StreamLayout,
): Format {
  const isGzipped = settings['s3.compression.type'] === 'gzip';
  const layoutOf = perSchema(layOut);
  return {
    extension: isGzipped ? `${extension}.gz` : extension,
    needsSchema,
    open(schema, memory) {
      const { header, encode } = layoutOf(schema);
      const framing = isGzipped ? gzipped(header, settings['s3.compression.level']) : plain(header);
      return new BlockFile(encode, framing, memory);
    },
  };
}

function plain(header: Buffer | undefined): Framing {
  return {
    blockBytes: BLOCK_BYTES,
    start: () => (header ? [header] : []),
    block: (rows) => [rows],
    end: () => [],
  };
}

/**
 * One gzip member, since some readers stop after the first. Each block is deflated alone and ends on a byte,
 * so an open file holds no state of zlib's, which is a quarter of a megabyte.
 */
function gzipped(header: Buffer | undefined, level: number): Framing {
  let [checksum, size] = [0, 0];
  const deflate = (bytes: Buffer): Buffer => {
    checksum = crc32(bytes, checksum);
    size += bytes.length;
    return deflateRawSync(bytes, { level, finishFlush: constants.Z_SYNC_FLUSH });
  };
  return {
    blockBytes: BLOCK_BYTES,
    start: () => [Buffer.concat(header ? [GZIP_HEADER, deflate(header)] : [GZIP_HEADER])],
    block: (rows) => [deflate(rows)],
    end() {
      const trailer = Buffer.alloc(8);
      trailer.writeUInt32LE(checksum);
      trailer.writeUInt32LE(size % 2 ** 32, 4);
      return [LAST_DEFLATE_BLOCK, trailer];
    },
  };
}
