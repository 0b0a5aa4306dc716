import { codecOf, compressBatch, recordBytes } from './compression.js';
import { RecordCursor } from './cursor.js';
import { varintSize, writeHeader, writeVarint } from './encode.js';
import { ATTRIBUTE, type Batch, type BatchHeader, HEADER_BYTES, NO_TIMESTAMP, sealBatch } from './header.js';

/** A record as compaction sees it: enough to judge it, and the rest as the bytes that were sent. */
export interface StoredRecord {
  readonly offset: number;
  readonly createTime: number;
  readonly key: Buffer | null;
  readonly hasValue: boolean;
  /** From its offset delta to its end. Decoding it would alter a header key that is not UTF-8. */
  readonly rest: Buffer;
}

export function storedRecords(batch: Batch): StoredRecord[] {
  const { baseOffset, baseTimestamp, count } = batch.header;
  const cursor = new RecordCursor(recordBytes(batch));
  return Array.from({ length: count }, () => {
    const end = cursor.startRecord();
    const createTime = baseTimestamp + cursor.long();
    const rest = cursor.bytes.subarray(cursor.at, end);
    const record = {
      offset: baseOffset + cursor.int(),
      createTime,
      key: cursor.field(),
      hasValue: cursor.skip() >= 0,
      rest,
    };
    cursor.at = end;
    return record;
  });
}

/** A batch with only some of its records. Its offset range, its codec and its producer's id and sequence stay. */
export function rewriteBatch(
  original: BatchHeader,
  kept: readonly StoredRecord[],
  deleteHorizon: number | undefined,
): Buffer {
  const baseTimestamp = deleteHorizon ?? kept[0]?.createTime ?? NO_TIMESTAMP;
  const bodySize = ({ createTime, rest }: StoredRecord): number =>
    1 + varintSize(createTime - baseTimestamp) + rest.length;
  const plain = Buffer.allocUnsafe(
    kept.map(bodySize).reduce((total, size) => total + varintSize(size) + size, HEADER_BYTES),
  );
  let at = HEADER_BYTES;
  for (const record of kept) {
    at = writeVarint(plain, at, bodySize(record));
    plain[at++] = 0;
    at = writeVarint(plain, at, record.createTime - baseTimestamp);
    at += record.rest.copy(plain, at);
  }
  const attributes = original.attributes & ~(ATTRIBUTE.deleteHorizon | ATTRIBUTE.codec);
  const newest = kept.reduce((latest, { createTime }) => Math.max(latest, createTime), NO_TIMESTAMP);
  writeHeader(plain, {
    ...original,
    attributes: deleteHorizon === undefined ? attributes : attributes | ATTRIBUTE.deleteHorizon,
    baseTimestamp,
    maxTimestamp: attributes & ATTRIBUTE.logAppendTime ? original.maxTimestamp : newest,
    count: kept.length,
  });
  const batch = compressBatch(plain, codecOf(original.attributes));
  sealBatch(batch);
  return batch;
}
