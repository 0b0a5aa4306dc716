import { CorruptBatchError } from '../errors.js';
import { ATTRIBUTE, type Batch, HEADER_BYTES, splitBatches } from './header.js';
import type { LogRecord, RecordHeader } from './record.js';

const NO_HEADERS: readonly RecordHeader[] = Object.freeze([]);

class RecordCursor {
  constructor(
    readonly bytes: Buffer,
    public at: number,
  ) {}

  varint(): number {
    let zigzag = 0;
    for (let weight = 1; weight <= 2 ** 63; weight *= 128) {
      const byte = this.bytes[this.at++];
      if (byte === undefined) break;
      zigzag += (byte & 127) * weight;
      if (byte < 128) return zigzag & 1 ? -(zigzag + 1) / 2 : zigzag / 2;
    }
    throw new CorruptBatchError('a record holds a malformed number');
  }

  field(): Buffer | null {
    const length = this.varint();
    if (length < 0) return null;
    if (this.at + length > this.bytes.length) throw new CorruptBatchError('a record runs past its batch');
    return this.bytes.subarray(this.at, (this.at += length));
  }

  headers(): readonly RecordHeader[] {
    const count = this.varint();
    if (count === 0) return NO_HEADERS;
    if (count < 0) throw new CorruptBatchError('a record has a negative count of headers');
    const headers: RecordHeader[] = [];
    while (headers.length < count) {
      const key = this.field();
      if (key === null) throw new CorruptBatchError('a record header has no key');
      headers.push({ key: key.toString(), value: this.field() });
    }
    return headers;
  }
}

/** Adds a batch's records from `fromOffset` on to `records`. Keys and values are views of the batch. */
export function decodeBatch(
  { header, bytes }: Batch,
  fromOffset = 0,
  records: LogRecord[] = [],
): LogRecord[] {
  if (header.attributes & ATTRIBUTE.codec) throw new CorruptBatchError('a batch is compressed');
  const stamped = (header.attributes & ATTRIBUTE.logAppendTime) !== 0;
  const cursor = new RecordCursor(bytes, HEADER_BYTES);
  for (let left = header.count; left > 0; left--) {
    const length = cursor.varint();
    const end = cursor.at++ + length;
    const created = header.baseTimestamp + cursor.varint();
    const record: LogRecord = {
      offset: header.baseOffset + cursor.varint(),
      timestamp: stamped ? header.maxTimestamp : created,
      key: cursor.field(),
      value: cursor.field(),
      headers: cursor.headers(),
    };
    if (cursor.at !== end) throw new CorruptBatchError('a record is not as long as it claims');
    if (record.offset >= fromOffset) records.push(record);
  }
  if (cursor.at !== cursor.bytes.length)
    throw new CorruptBatchError('a batch has bytes after its last record');
  return records;
}

export interface Decoded {
  readonly records: LogRecord[];
  /** Where to read next. Compaction and control batches leave gaps, so the last record does not tell. */
  readonly nextOffset: number;
}

/** The records in the result of a read, which starts with the whole batch that holds `fromOffset`. */
export function decodeBatches(bytes: Buffer, fromOffset: number): Decoded {
  const records: LogRecord[] = [];
  let nextOffset = fromOffset;
  for (const batch of splitBatches(bytes)) {
    if (!(batch.header.attributes & ATTRIBUTE.control)) decodeBatch(batch, fromOffset, records);
    nextOffset = batch.header.lastOffset + 1;
  }
  return { records, nextOffset };
}
