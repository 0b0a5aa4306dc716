import type { ByteSource, FileContents } from '../format.js';
import type { FormatName, FormatSettings } from './config.js';
import { readCsv } from './read/csv.js';
import { readJsonLine, readLines } from './read/lines.js';
import { gunzipped, piecesOf, splitAt } from './read/records.js';

const GZIP_MAGIC = Buffer.from([0x1f, 0x8b]);

/** What a file of text or bytes does not say of itself. */
export type ReadSettings = Pick<
  FormatSettings,
  'csv.header' | 'format.bytearray.separator' | 's3.compression.type'
> & {
  readonly 'csv.delimiter': string | undefined;
};

/** Reads a file of any format that we write. Both this and its batches may throw an UnreadableFile. */
export async function readFile(
  source: ByteSource,
  name: FormatName,
  settings: ReadSettings,
): Promise<FileContents> {
  if (name === 'parquet') return (await import('../parquet/read/file.js')).readParquet(source);
  if (name === 'avro') return (await import('./avro/read.js')).readAvro(source);

  // Raw bytes may start with anything, so only the settings can say that they are compressed.
  const isGzipped =
    name === 'bytes' ? settings['s3.compression.type'] === 'gzip' : await startsWith(source, GZIP_MAGIC);
  const pieces = isGzipped ? gunzipped(piecesOf(source)) : piecesOf(source);
  switch (name) {
    case 'json':
      return { schema: null, count: undefined, batches: readLines(pieces, readJsonLine) };
    case 'csv':
      return readCsv(pieces, { delimiter: settings['csv.delimiter'], header: settings['csv.header'] });
    case 'string':
      return { schema: { type: 'string' }, count: undefined, batches: readLines(pieces, (line) => line) };
    case 'bytes': {
      const separator = Buffer.from(settings['format.bytearray.separator']);
      return { schema: { type: 'bytes' }, count: undefined, batches: splitAt(separator, pieces) };
    }
  }
}

export async function startsWith(source: ByteSource, magic: Buffer): Promise<boolean> {
  return source.size >= magic.length && (await source.read(0, magic.length)).equals(magic);
}
