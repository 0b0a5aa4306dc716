import { CorruptBatchError } from '../errors.js';
import { recordBytes } from './compression.js';
import { RecordCursor } from './cursor.js';
import { ATTRIBUTE, type Batch, type BatchHeader, splitBatches } from './header.js';
import type { LogRecord, RecordHeader } from './record.js';

const NO_HEADERS: readonly RecordHeader[] = Object.freeze([]);

/** Decoding takes no further batch once it has inflated this much. */
export const DECODE_BYTES = 4 * 1024 * 1024;

function readHeaders(cursor: RecordCursor): readonly RecordHeader[] {
  const count = cursor.headerCount();
  if (count === 0) return NO_HEADERS;
  const headers: RecordHeader[] = [];
  while (headers.length < count) {
    const key = cursor.field();
    if (key === null) throw new CorruptBatchError('a record header has no key');
    headers.push({ key: key.toString(), value: cursor.field() });
  }
  return headers;
}

function decodeRecords(header: BatchHeader, plain: Buffer, fromOffset: number, records: LogRecord[]): void {
  const stamped = (header.attributes & ATTRIBUTE.logAppendTime) !== 0;
  const cursor = new RecordCursor(plain);
  for (let left = header.count; left > 0; left--) {
    const end = cursor.startRecord();
    const created = header.baseTimestamp + cursor.long();
    const record: LogRecord = {
      offset: header.baseOffset + cursor.int(),
      timestamp: stamped ? header.maxTimestamp : created,
      key: cursor.field(),
      value: cursor.field(),
      headers: readHeaders(cursor),
    };
    cursor.endRecord(end);
    if (record.offset >= fromOffset) records.push(record);
  }
  cursor.endBatch();
}

/** A batch's records from `fromOffset` on. Keys and values are views of the batch, or of its inflated records. */
export function decodeBatch(batch: Batch, fromOffset = 0): LogRecord[] {
  const records: LogRecord[] = [];
  decodeRecords(batch.header, recordBytes(batch), fromOffset, records);
  return records;
}

export interface Decoded {
  readonly records: LogRecord[];
  /** Where to read next. Compaction and control batches leave gaps, so the last record does not tell. */
  readonly nextOffset: number;
}

export interface PartlyDecoded extends Decoded {
  /** The size of the compressed records once inflated. */
  readonly inflated: number;
  /** The batches that were left for later. */
  readonly rest: Buffer;
}

/** Decodes whole batches, but for the aborted ones, and takes no further one once `maxInflated` is reached. */
export function decodeUpTo(
  bytes: Buffer,
  fromOffset: number,
  maxInflated: number,
  abortOf?: (header: BatchHeader) => object | undefined,
): PartlyDecoded {
  const records: LogRecord[] = [];
  let nextOffset = fromOffset;
  let [inflated, at] = [0, 0];
  for (const batch of splitBatches(bytes)) {
    const { header } = batch;
    if (inflated >= maxInflated) break;
    if (!(header.attributes & ATTRIBUTE.control) && !abortOf?.(header)) {
      const plain = recordBytes(batch);
      if (header.attributes & ATTRIBUTE.codec) inflated += plain.length;
      decodeRecords(header, plain, fromOffset, records);
    }
    nextOffset = header.lastOffset + 1;
    at += header.size;
  }
  return { records, nextOffset, inflated, rest: bytes.subarray(at) };
}

/**
 * The records in the result of a read, which starts with the whole batch that holds `fromOffset`.
 * It stops early where compressed batches inflate to a lot, so always go on from `nextOffset`.
 */
export function decodeBatches(bytes: Buffer, fromOffset: number): Decoded {
  const { records, nextOffset } = decodeUpTo(bytes, fromOffset, DECODE_BYTES);
  return { records, nextOffset };
}
