import { CorruptBatchError } from '../errors.js';
import { recordBytes } from './compression.js';
import { RecordCursor } from './cursor.js';
import type { Batch } from './header.js';

export interface Survey {
  /** Records and their headers, each of which a reader makes an object of. */
  readonly parts: number;
  readonly minTimestamp: number;
  readonly maxTimestamp: number;
  readonly everyRecordHasKey: boolean;
}

/**
 * Checks that a new batch's records are well formed and numbered without gaps. Every produced record
 * passes through here, so nothing is allocated for one; `decodeBatch` is the plain version.
 */
export function surveyRecords(batch: Batch): Survey {
  const { count, baseTimestamp } = batch.header;
  const cursor = new RecordCursor(recordBytes(batch));
  let [least, most] = [Infinity, -Infinity];
  let everyRecordHasKey = true;
  let parts = count;
  for (let index = 0; index < count; index++) {
    const end = cursor.startRecord();
    const delta = cursor.long();
    if (delta < least) least = delta;
    if (delta > most) most = delta;
    if (cursor.int() !== index) throw new CorruptBatchError("a batch's records are not numbered in order");
    if (cursor.skip() < 0) everyRecordHasKey = false;
    cursor.skip();
    for (let left = cursor.headerCount(); left > 0; left--, parts++) {
      if (cursor.skip() < 0) throw new CorruptBatchError('a record header has no key');
      cursor.skip();
    }
    cursor.endRecord(end);
  }
  cursor.endBatch();
  return {
    parts,
    minTimestamp: baseTimestamp + least,
    maxTimestamp: baseTimestamp + most,
    everyRecordHasKey,
  };
}
