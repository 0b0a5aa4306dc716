import { messageOf } from '../../../../core/sdk/index.js';
import { UnreadableFile } from '../../format.js';

/** Runs a step of decoding that does no I/O, so that whatever it throws is the fault of the bytes. */
export function decoding<T>(part: string, decode: () => T): T {
  try {
    return decode();
  } catch (cause) {
    if (cause instanceof UnreadableFile) throw cause;
    throw new UnreadableFile(`is damaged in ${part} (${messageOf(cause)})`, { cause });
  }
}

/** Rows are handed on in batches of this many, so that memory follows the size of a row and not of a file. */
export const BATCH_ROWS = 256;
