import fs from 'node:fs/promises';
import path from 'node:path';
import { codecOf } from '../../log/batch/compression.js';
import { decodeBatch } from '../../log/batch/decode.js';
import {
  ATTRIBUTE,
  type Batch,
  checkCrc,
  HEADER_BYTES,
  readHeader,
  readInt64,
} from '../../log/batch/header.js';
import { CorruptBatchError } from '../../log/errors.js';
import { FatalError, type StoredRecord } from '../../sdk/index.js';

/** A line of a dump. One with a `problem` is damage. */
export type DumpEntry = Readonly<Record<string, string | number | boolean | undefined>>;

export interface Dumped {
  readonly entry: DumpEntry;
  readonly records?: readonly StoredRecord[];
}

const NAME = /^(\d{20})\.(log|index|timeindex)$/;

export function isDumpable(file: string): boolean {
  return NAME.test(path.basename(file));
}

/** Describes a segment or an index, checking it as it goes. It only reads, so the worker may be running. */
export async function* dumpFile(file: string, withRecords: boolean): AsyncGenerator<Dumped> {
  const [, base, kind] = NAME.exec(path.basename(file)) ?? [];
  if (base === undefined)
    throw new FatalError(`${file} is not a .log, .index or .timeindex file of a segment.`);
  const log = await fs.open(path.join(path.dirname(file), `${base}.log`), 'r');
  try {
    if (kind === 'log') yield* dumpSegment(log, withRecords);
    else if (kind === 'index') yield* dumpOffsetIndex(await fs.readFile(file), Number(base), log);
    else yield* dumpTimeIndex(await fs.readFile(file), Number(base));
  } finally {
    await log.close();
  }
}

async function readAt(log: fs.FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await log.read(Buffer.alloc(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}

function problemOf(error: unknown): string {
  if (error instanceof CorruptBatchError) return error.message;
  throw error;
}

async function* dumpSegment(log: fs.FileHandle, withRecords: boolean): AsyncGenerator<Dumped> {
  const { size } = await log.stat();
  let position = 0;
  try {
    while (position < size) {
      const header = readHeader(await readAt(log, position, HEADER_BYTES));
      if (position + header.size > size) throw new CorruptBatchError('a batch is cut short');
      yield dumpBatch({ header, bytes: await readAt(log, position, header.size) }, position, withRecords);
      position += header.size;
    }
  } catch (error) {
    yield {
      entry: { position, problem: `${problemOf(error)}; the last ${size - position} bytes cannot be read` },
    };
  }
}

function dumpBatch(batch: Batch, position: number, withRecords: boolean): Dumped {
  const {
    baseOffset,
    lastOffset,
    count,
    size,
    maxTimestamp,
    attributes,
    producerId,
    producerEpoch,
    baseSequence,
  } = batch.header;
  const entry = {
    ...{ baseOffset, lastOffset, count, position, size, maxTimestamp },
    ...(producerId >= 0 && { producerId, producerEpoch, baseSequence }),
    ...((attributes & ATTRIBUTE.transactional) !== 0 && { transactional: true }),
  };
  try {
    checkCrc(batch.bytes);
    if (attributes & ATTRIBUTE.control) {
      return {
        entry: {
          ...entry,
          marker: decodeBatch(batch).map(({ key }) => (key?.at(-1) === 1 ? 'COMMIT' : 'ABORT'))[0],
        },
      };
    }
    return {
      entry: { ...entry, codec: codecOf(attributes) },
      records: withRecords ? decodeBatch(batch) : undefined,
    };
  } catch (error) {
    return { entry: { ...entry, problem: problemOf(error) } };
  }
}

async function* dumpOffsetIndex(
  bytes: Buffer,
  baseOffset: number,
  log: fs.FileHandle,
): AsyncGenerator<Dumped> {
  for (let at = 0; at + 8 <= bytes.length; at += 8) {
    const [offset, position] = [baseOffset + bytes.readInt32BE(at), bytes.readUInt32BE(at + 4)];
    const problem = await readAt(log, position, HEADER_BYTES)
      .then((head) =>
        readHeader(head).lastOffset === offset ? undefined : 'the batch there ends at another offset',
      )
      .catch(problemOf);
    yield { entry: { offset, position, problem } };
  }
  if (bytes.length % 8 !== 0) yield { entry: { problem: 'the file ends within an entry' } };
}

function* dumpTimeIndex(bytes: Buffer, baseOffset: number): Generator<Dumped> {
  for (let at = 0; at + 12 <= bytes.length; at += 12) {
    const timestamp = readInt64(bytes, at);
    const problem =
      at > 0 && timestamp <= readInt64(bytes, at - 12) ? 'the timestamp does not rise' : undefined;
    yield { entry: { timestamp, offset: baseOffset + bytes.readInt32BE(at + 8), problem } };
  }
  if (bytes.length % 12 !== 0) yield { entry: { problem: 'the file ends within an entry' } };
}
