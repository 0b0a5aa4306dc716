import { type Batch, checkCrc, HEADER_BYTES, readHeader } from './batch/header.js';
import type { DiskFile } from './disk.js';
import { CorruptBatchError } from './errors.js';

const WINDOW_BYTES = 1024 * 1024;

export interface ScanRange {
  readonly from: number;
  readonly to: number;
  /** No batch in the range may start below this offset. */
  readonly minOffset: number;
}

/**
 * Reads a segment's batches in order, a window of them at a time, checking each.
 * At the first bad one it yields the good ones before it, then throws a CorruptBatchError.
 */
export async function* scanBatches(
  file: DiskFile,
  { from, to, minOffset }: ScanRange,
): AsyncGenerator<Batch[]> {
  let nextOffset = minOffset;
  let wanted = WINDOW_BYTES;
  for (let position = from; position < to;) {
    const length = Math.min(wanted, to - position);
    const window = await file.read(position, length);
    if (window.length < length) throw new CorruptBatchError('the file is shorter than it was');
    const batches: Batch[] = [];
    let failure: CorruptBatchError | undefined;
    let at = 0;
    wanted = WINDOW_BYTES;
    try {
      while (position + at < to && (at === 0 || at + HEADER_BYTES <= length)) {
        const header = readHeader(window, at);
        if (position + at + header.size > to) throw new CorruptBatchError('a batch is cut short');
        if (at + header.size > length) {
          wanted = Math.max(WINDOW_BYTES, header.size);
          break;
        }
        if (header.baseOffset < nextOffset) throw new CorruptBatchError("a batch's offset goes backwards");
        const bytes = window.subarray(at, at + header.size);
        checkCrc(bytes);
        batches.push({ header, bytes });
        nextOffset = header.lastOffset + 1;
        at += header.size;
      }
    } catch (error) {
      if (!(error instanceof CorruptBatchError)) throw error;
      failure = error;
    }
    yield batches;
    if (failure) throw failure;
    position += at;
  }
}
