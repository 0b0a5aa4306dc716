import avro from 'avsc';
import { FatalError, int64, type Struct } from '../../../core/sdk/index.js';
import { UnreadableFile } from '../../lake-sink/format.js';
import { container } from '../../lake-sink/formats/avro/container.js';
import { readContainer } from '../../lake-sink/formats/avro/read.js';
import { BlockFile } from '../../lake-sink/formats/block-file.js';

/** avsc's own long refuses what a double cannot hold, as most snapshot ids are. */
const LONG = avro.types.LongType.__with({
  fromBuffer: (bytes: Buffer) => int64(bytes.readBigInt64LE()),
  toBuffer(value: number | bigint) {
    const bytes = Buffer.alloc(8);
    bytes.writeBigInt64LE(BigInt(value));
    return bytes;
  },
  fromJSON: Number,
  toJSON: Number,
  isValid: (value: unknown) => typeof value === 'bigint' || Number.isSafeInteger(value),
  compare: (a: number, b: number) => Number(a > b) - Number(a < b),
});

const MAX_TYPES = 32;
const types = new Map<string, avro.Type>();

function typeOf(schema: string): avro.Type {
  let type = types.get(schema);
  if (type) return type;
  const isLong = (node: unknown): boolean =>
    node === 'long' || (typeof node === 'object' && node !== null && 'type' in node && node.type === 'long');
  type = avro.Type.forSchema(JSON.parse(schema) as avro.Schema, {
    typeHook: (node) => (isLong(node) ? LONG : undefined),
    wrapUnions: false,
  });
  if (types.size >= MAX_TYPES) types.clear();
  types.set(schema, type);
  return type;
}

/** An Avro container file in memory. The schema goes into its header as given, with Iceberg's field ids. */
export function avroFile(schema: string, metadata: Readonly<Record<string, string>>): BlockFile {
  const type = typeOf(schema);
  const framing = container('deflate', { ...metadata, 'avro.schema': schema });
  return new BlockFile((record) => type.toBuffer(record), framing, { bytes: 0 });
}

/** Gives a file's records a block at a time. `T` is what Iceberg's specification says that they are. */
export async function* readAvroFile<T extends Struct>(location: string, bytes: Buffer): AsyncIterable<T[]> {
  try {
    const { metadata, blocks } = await readContainer({
      size: bytes.length,
      read: (start, length) => Promise.resolve(bytes.subarray(start, start + length)),
    });
    const type = typeOf(metadata.get('avro.schema')?.toString() ?? '');
    for await (const { rows, count } of blocks) {
      const records: T[] = [];
      for (let at = 0; records.length < count;) {
        const decoded: { value: T; offset: number } = type.decode(rows, at);
        if (decoded.offset < 0) throw new UnreadableFile('has a block that is cut short');
        records.push(decoded.value);
        at = decoded.offset;
      }
      yield records;
    }
  } catch (cause) {
    if (!(cause instanceof UnreadableFile)) throw cause;
    throw new FatalError(`The table's file "${location}" ${cause.message}.`, { cause });
  }
}
