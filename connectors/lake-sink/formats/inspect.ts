import { stat } from 'node:fs/promises';
import path from 'node:path';
import { FatalError, messageOf, stringifyJson } from '../../../core/sdk/index.js';
import type { StoreLocation } from '../../storage/location.js';
import { openStore } from '../../storage/open-store.js';
import { parseHttpUrl, parseStoreUrl } from '../../storage/store-url.js';
import { UnreadableFile, type ByteSource } from '../format.js';
import type { FormatName } from './config.js';
import { readFile, startsWith } from './read.js';
import { describeColumns, type ColumnDescription } from './read/describe.js';
import { storedFile } from './read/stored.js';
import { readable } from './readable.js';

const EXTENSIONS = new Map<string, FormatName>([
  ['.parquet', 'parquet'],
  ['.avro', 'avro'],
  ['.json', 'json'],
  ['.jsonl', 'json'],
  ['.ndjson', 'json'],
  ['.csv', 'csv'],
  ['.tsv', 'csv'],
  ['.txt', 'string'],
  ['.bin', 'bytes'],
]);

export interface InspectOptions {
  readonly format?: FormatName;
  readonly delimiter?: string;
  readonly header: boolean;
  readonly separator: string;
  /** Of an S3 store other than Amazon's. */
  readonly endpoint?: string;
}

export interface Inspection {
  readonly format: FormatName;
  readonly bytes: number;
  /** Null where the file does not say. */
  readonly rows: number | null;
  readonly columns: readonly ColumnDescription[] | null;
  /** Each row as JSON that has every digit, a batch at a time. */
  readonly lines: AsyncIterable<string[]>;
}

/** Opens a file that the lake sink wrote, given as a path or a URL, for as long as `use` runs. */
export async function inspect(
  target: string,
  options: InspectOptions,
  use: (file: Inspection) => Promise<void>,
): Promise<void> {
  const { location, name } = await locate(target, options);
  const store = await openStore(location);
  try {
    const source = await storedFile(store, name);
    if (!source) throw new UnreadableFile('does not exist, or is not a file');
    const format = options.format ?? (await formatOf(name, source));
    const { schema, count, batches } = await readFile(source, format, {
      'csv.delimiter': options.delimiter,
      'csv.header': options.header,
      'format.bytearray.separator': options.separator,
      's3.compression.type': /\.gz$/i.test(name) ? 'gzip' : 'none',
    });
    const simplify = schema && readable(schema);
    async function* lines(): AsyncGenerator<string[]> {
      for await (const rows of batches)
        yield rows.map((row) => stringifyJson(simplify ? simplify(row) : row));
    }
    const columns = schema && describeColumns(schema);
    await use({ format, bytes: source.size, rows: count ?? null, columns, lines: lines() });
  } catch (cause) {
    if (!(cause instanceof UnreadableFile)) throw cause;
    throw new FatalError(`${store.describe(name)} ${cause.message}.`, { cause });
  } finally {
    await store.close();
  }
}

async function locate(
  target: string,
  { endpoint }: InspectOptions,
): Promise<{ location: StoreLocation; name: string }> {
  const isUrl = /^(?:file:|[a-z][a-z\d+.-]*:\/\/)/i.test(target);
  const file = isUrl
    ? explained('The URL', () => parseStoreUrl(target))
    : ({ kind: 'local', folder: path.resolve(target) } as const);
  const found = file.kind === 'local' ? await stat(file.folder).catch(() => undefined) : undefined;
  if (file.folder === '' || found?.isFile() === false)
    throw new FatalError(`${target} is a folder or a device. Name one file.`);
  const { dir: folder, base: name } = (file.kind === 'local' ? path : path.posix).parse(file.folder);
  if (file.kind !== 's3' || endpoint === undefined) return { location: { ...file, folder }, name };
  const server = { endpoint: explained('--endpoint', () => parseHttpUrl(endpoint)), pathStyle: true };
  return { location: { ...file, folder, ...server }, name };
}

function explained<T>(subject: string, parse: () => T): T {
  try {
    return parse();
  } catch (cause) {
    throw new FatalError(`${subject} ${messageOf(cause)}`, { cause });
  }
}

/** The name decides first, since a file of raw records may start with anything. */
async function formatOf(name: string, source: ByteSource): Promise<FormatName> {
  const named = EXTENSIONS.get(path.extname(name.toLowerCase().replace(/\.gz$/, '')));
  if (named) return named;
  if (await startsWith(source, Buffer.from('PAR1'))) return 'parquet';
  if (await startsWith(source, Buffer.from('Obj\x01'))) return 'avro';
  throw new UnreadableFile(
    'is neither Parquet nor Avro, and its name tells no other format. Give one with --format',
  );
}
