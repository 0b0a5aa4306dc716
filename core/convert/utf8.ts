import { isUtf8 } from 'node:buffer';

export const HALF_A_CHARACTER =
  'holds half of a UTF-16 surrogate pair, which is not text that UTF-8 can store.';

/** Undefined for invalid UTF-8. Node marks that with U+FFFD, so only text that holds one needs checking. */
export function decodeUtf8(bytes: Buffer, start = 0, end = bytes.length): string | undefined {
  // UTF-8 is the default, and naming it costs a lookup.
  const text = bytes.toString(undefined, start, end);
  return text.includes('\uFFFD') && !isUtf8(bytes.subarray(start, end)) ? undefined : text;
}
