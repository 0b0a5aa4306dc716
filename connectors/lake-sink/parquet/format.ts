import { brotliCompressSync, gzipSync } from 'node:zlib';
import { Encoder } from '@toondepauw/node-zstd';
import { compressSync } from 'snappy';
import type { Format } from '../format.js';
import type { FormatSettings as Settings } from '../formats/config.js';
import type { Codec } from './column.js';
import { ParquetEncoder } from './encoder.js';

const NONE: Codec = { name: 'UNCOMPRESSED', compress: (page) => page };

const CODECS: Record<Settings['parquet.codec'], Codec> = {
  snappy: { name: 'SNAPPY', compress: (page) => compressSync(page) },
  gzip: { name: 'GZIP', compress: (page) => gzipSync(page) },
  zstd: { name: 'ZSTD', compress: (page) => new Encoder(3).encodeSync(Buffer.from(page)) },
  brotli: { name: 'BROTLI', compress: (page) => brotliCompressSync(page) },
  none: NONE,
  uncompressed: NONE,
};

export function parquetFormat(codec: Settings['parquet.codec']): Format {
  return {
    extension: '.parquet',
    needsSchema: true,
    open: (schema, memory) => new ParquetEncoder(schema, CODECS[codec], memory),
  };
}
