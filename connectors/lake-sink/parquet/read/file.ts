import { parquetMetadata, parquetSchema, type RowGroup } from 'hyparquet';
import type { Value } from '../../../../core/sdk/index.js';
import { UnreadableFile, type ByteSource, type FileContents } from '../../format.js';
import { MAX_UNIT_BYTES } from '../../formats/compression.js';
import { BATCH_ROWS, decoding } from '../../formats/read/damage.js';
import { assemble } from './assemble.js';
import type { Slots } from './slots.js';

const MAGIC = 'PAR1';
const TAIL_BYTES = 8;

/**
 * Holds one row group as it is stored, and one decoded page of each column. hyparquet decodes the footer and the
 * pages; its own rows are a whole row group at a time, with decimals and microseconds rounded.
 */
export async function readParquet(source: ByteSource): Promise<FileContents> {
  const footer = await readFooter(source);
  const metadata = decoding('its footer', () => parquetMetadata(footer, { geoparquet: false }));
  const { schema, columns, read } = decoding('its schema', () => assemble(parquetSchema(metadata)));

  async function* batches(): AsyncGenerator<Value[]> {
    for (const [index, group] of metadata.row_groups.entries()) {
      const part = `row group ${index + 1}`;
      if (group.num_rows === 0n) continue;
      await load(source, group, columns, part);
      for (let left = Number(group.num_rows); left > 0; left -= BATCH_ROWS)
        yield decoding(part, () => Array.from({ length: Math.min(left, BATCH_ROWS) }, read));
      if (columns.some((column) => !column.isDone))
        throw new UnreadableFile(`is damaged in ${part} (it has more values than rows)`);
    }
  }
  return { schema, count: Number(metadata.num_rows), batches: batches() };
}

async function readFooter(source: ByteSource): Promise<Buffer> {
  const { size } = source;
  if (size < MAGIC.length || (await source.read(0, MAGIC.length)).toString() !== MAGIC)
    throw new UnreadableFile('is not a Parquet file');
  const tail =
    size < MAGIC.length + TAIL_BYTES ? undefined : await source.read(size - TAIL_BYTES, TAIL_BYTES);
  if (tail?.toString('latin1', 4) !== MAGIC)
    throw new UnreadableFile('is cut short: it has no Parquet footer');
  const length = tail.readUInt32LE() + TAIL_BYTES;
  if (length > Math.min(size, MAX_UNIT_BYTES))
    throw new UnreadableFile(`is damaged in its footer (it gives a length of ${length})`);
  return source.read(size - length, length);
}

async function load(
  source: ByteSource,
  group: RowGroup,
  columns: readonly Slots[],
  part: string,
): Promise<void> {
  const chunks = columns.map((column, index) => {
    const chunk = group.columns[index]?.meta_data;
    // Some writers give 0 for no dictionary.
    const start = Number(chunk?.dictionary_page_offset) || Number(chunk?.data_page_offset);
    const end = start + Number(chunk?.total_compressed_size);
    if (chunk && start >= 0 && start < end && end <= source.size)
      return { column, codec: chunk.codec, start, end };
    throw new UnreadableFile(`is damaged in ${part} (a column lies outside the file)`);
  });
  const first = chunks.reduce((least, { start }) => Math.min(least, start), source.size);
  const last = chunks.reduce((most, { end }) => Math.max(most, end), first);
  if (last - first > 4 * MAX_UNIT_BYTES)
    throw new UnreadableFile(`has a ${part} that is larger than Headrace reads`);
  const bytes = await source.read(first, last - first);
  for (const { column, codec, start, end } of chunks)
    decoding(part, () => column.load(bytes.subarray(start - first, end - first), codec));
}
