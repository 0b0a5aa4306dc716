import { gzipSync } from 'node:zlib';
import { compressSync } from 'snappy';
import type { Settings } from '../config.js';
import type { Format } from '../format.js';
import type { Codec } from './column.js';
import { ParquetEncoder } from './encoder.js';

const NONE: Codec = { name: 'UNCOMPRESSED', compress: (page) => page };

const CODECS: Record<Settings['parquet.codec'], Codec> = {
  snappy: { name: 'SNAPPY', compress: (page) => compressSync(page) },
  gzip: { name: 'GZIP', compress: (page) => gzipSync(page) },
  none: NONE,
  uncompressed: NONE,
};

export function parquetFormat(codec: Settings['parquet.codec']): Format {
  return {
    extension: '.parquet',
    open: (schema, memory) => new ParquetEncoder(schema, CODECS[codec], memory),
  };
}
