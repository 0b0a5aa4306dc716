import {
  avroDecoder,
  AvroInput,
  BinaryReader,
  connectSchemaOf,
  parseAvro,
  Place,
} from '../../../../core/convert/codecs.js';
import { parseJson, type Value } from '../../../../core/sdk/index.js';
import { UnreadableFile, type ByteSource, type FileContents } from '../../format.js';
import { MAX_UNIT_BYTES } from '../compression.js';
import { BATCH_ROWS, decoding } from '../read/damage.js';
import { AVRO_MAGIC, BLOCK_CODECS, SYNC_BYTES, type BlockCodec } from './container.js';

const READ_BYTES = 2 ** 20;
const MAX_LONG_BYTES = 10;
const OPTIONS = {
  enhanced: true,
  metaData: true,
  scrubNames: false,
  optionalMapKeys: false,
  flattenSingletons: true,
};

export interface Container {
  readonly metadata: ReadonlyMap<string, Buffer>;
  /** Each block's rows, decompressed, and where it starts in the file. */
  readonly blocks: AsyncIterable<{ readonly rows: Buffer; readonly count: number; readonly start: number }>;
}

export async function readAvro(source: ByteSource): Promise<FileContents> {
  const { metadata, blocks } = await readContainer(source);
  const { schema, decode } = decoding('its schema', () => {
    const type = parseAvro(parseJson(metadata.get('avro.schema')?.toString() ?? ''));
    const root = new Place({ role: 'value', replaceNull: false });
    return { schema: connectSchemaOf(type, OPTIONS, root) ?? null, decode: avroDecoder(type, OPTIONS) };
  });
  async function* batches(): AsyncGenerator<Value[]> {
    for await (const { rows, count, start } of blocks) {
      const part = `the block at byte ${start}`;
      const input = new AvroInput(rows);
      for (let left = count; left > 0; left -= BATCH_ROWS)
        yield decoding(part, () => Array.from({ length: Math.min(left, BATCH_ROWS) }, () => decode(input)));
      if (input.left > 0) throw new UnreadableFile(`is damaged in ${part} (it has bytes after its last row)`);
    }
  }
  return { schema, count: undefined, batches: batches() };
}

export async function readContainer(source: ByteSource): Promise<Container> {
  const input = new Cursor(source);
  if (source.size < AVRO_MAGIC.length || !(await input.take(AVRO_MAGIC.length)).equals(AVRO_MAGIC))
    throw new UnreadableFile('is not an Avro container file');
  const metadata = new Map<string, Buffer>();
  for (let count; (count = await input.long()) !== 0;) {
    // A negative count is followed by the size of its entries.
    if (count < 0) await input.long();
    for (let left = Math.abs(count); left > 0; left--)
      metadata.set((await input.take(await input.long())).toString(), await input.take(await input.long()));
  }
  const sync = await input.take(SYNC_BYTES);
  const name = metadata.get('avro.codec')?.toString() ?? 'null';
  const codec = new Map<string, BlockCodec>(Object.entries(BLOCK_CODECS)).get(name);
  if (!codec)
    throw new UnreadableFile(`is compressed with ${JSON.stringify(name)}, which Headrace does not read`);
  const { expand } = codec;

  async function* blocks(): Container['blocks'] {
    while (input.position < source.size) {
      const start = input.position;
      const part = `the block at byte ${start}`;
      const count = await input.long();
      const block = await input.take(await input.long());
      if (count < 0 || !(await input.take(SYNC_BYTES)).equals(sync))
        throw new UnreadableFile(`is damaged in ${part} (it does not end in the file's marker)`);
      yield { rows: decoding(part, () => expand(block)), count, start };
    }
  }
  return { metadata, blocks: blocks() };
}

/** Reads forward through a file, fetching ahead. */
class Cursor {
  position = 0;
  readonly #source: ByteSource;
  #ahead: Buffer = Buffer.alloc(0);

  constructor(source: ByteSource) {
    this.#source = source;
  }

  async take(length: number): Promise<Buffer> {
    if (length < 0 || length > MAX_UNIT_BYTES)
      throw new UnreadableFile(`is damaged at byte ${this.position} (it gives a length of ${length})`);
    if (length > this.#source.size - this.position)
      throw new UnreadableFile(`is cut short: ${length} bytes should follow byte ${this.position}`);
    await this.#fetch(length);
    const bytes = this.#ahead.subarray(0, length);
    this.#ahead = this.#ahead.subarray(length);
    this.position += length;
    return bytes;
  }

  async long(): Promise<number> {
    await this.#fetch(MAX_LONG_BYTES);
    const reader = new BinaryReader(this.#ahead);
    const value = decoding(`the number at byte ${this.position}`, () => reader.zigzag());
    await this.take(reader.at);
    return Number(value);
  }

  async #fetch(length: number): Promise<void> {
    const start = this.position + this.#ahead.length;
    const size = Math.min(Math.max(length - this.#ahead.length, READ_BYTES), this.#source.size - start);
    if (this.#ahead.length < length && size > 0)
      this.#ahead = Buffer.concat([this.#ahead, await this.#source.read(start, size)]);
  }
}
