import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { codeOf, messageOf } from '../../../../core/sdk/index.js';
import { UnreadableFile, type ByteSource } from '../../format.js';
import { MAX_UNIT_BYTES } from '../compression.js';

const READ_BYTES = 2 ** 20;
const PIECE_BYTES = 64 * 1024;

/** A file's bytes from start to end, in small pieces. */
export async function* piecesOf(source: ByteSource): AsyncGenerator<Buffer> {
  for (let start = 0; start < source.size; start += READ_BYTES) {
    const bytes = await source.read(start, Math.min(READ_BYTES, source.size - start));
    for (let at = 0; at < bytes.length; at += PIECE_BYTES) yield bytes.subarray(at, at + PIECE_BYTES);
  }
}

export async function* gunzipped(pieces: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  // A failure on either side ends the loop below with its error.
  const plain: AsyncIterable<Buffer> = pipeline(Readable.from(pieces), createGunzip(), () => undefined);
  try {
    yield* plain;
  } catch (cause) {
    if (!String(codeOf(cause)).startsWith('Z_')) throw cause;
    throw new UnreadableFile(`is not whole gzip data (${messageOf(cause)})`, { cause });
  }
}

/** What stands before each separator, and then whatever follows the last. With no separator, the pieces themselves. */
export async function* splitAt(separator: Buffer, pieces: AsyncIterable<Buffer>): AsyncGenerator<Buffer[]> {
  let open: Buffer[] = [];
  let openBytes = 0;
  /** The end of the open record, in which a separator may have begun. */
  let tail: Buffer = Buffer.alloc(0);
  for await (const piece of pieces) {
    if (separator.length === 0) {
      yield [piece];
      continue;
    }
    const bytes = tail.length > 0 ? Buffer.concat([tail, piece]) : piece;
    const records: Buffer[] = [];
    let start = 0;
    for (let end; (end = bytes.indexOf(separator, start)) >= 0; start = end + separator.length) {
      const last = bytes.subarray(start, end);
      records.push(open.length > 0 ? Buffer.concat([...open, last]) : last);
      [open, openBytes] = [[], 0];
    }
    const tailStart = Math.max(start, bytes.length - separator.length + 1);
    open.push(bytes.subarray(start, tailStart));
    tail = bytes.subarray(tailStart);
    if ((openBytes += tailStart - start) > MAX_UNIT_BYTES)
      throw new UnreadableFile(`has a record of more than ${MAX_UNIT_BYTES} bytes`);
    if (records.length > 0) yield records;
  }
  if (openBytes + tail.length > 0) yield [Buffer.concat([...open, tail])];
}
