// The hot path of reading lines. The plain version, which takes any line and explains a bad one, is in line-reader.ts.
import { isAscii } from 'node:buffer';
import type { Schema } from '../../core/sdk/index.js';
import type { Row } from './format/format.js';

const LINE: Schema = { type: 'string' };
const LF = 0x0a;
/** A line that is kept keeps this much text with it. Much more would be allocated outside the young generation. */
const WINDOW_BYTES = 32 * 1024;

export function lineRow(text: string, line: number): Row {
  return { key: null, keySchema: null, value: text, valueSchema: LINE, line };
}

function indexOrEnd(text: string, wanted: string, from: number): number {
  const at = text.indexOf(wanted, from);
  return at < 0 ? text.length : at;
}

/** Cuts ASCII lines that end in LF or CRLF out of one string, where each would otherwise be searched for and decoded. */
export class PlainLines {
  readonly #bytes: Buffer;
  readonly #windowBytes: number;
  #text = '';
  /** Where the text starts in the bytes, and where the window that it came from ends. */
  #start = 0;
  #end = 0;
  /** The next CR in the text. */
  #cr = -1;

  /** A window is no longer than `maxBytes`, so no line in it is. */
  constructor(bytes: Buffer, maxBytes: number) {
    this.#bytes = bytes;
    this.#windowBytes = Math.min(WINDOW_BYTES, maxBytes);
  }

  /** Adds the lines from `at` on, which follow line number `line`, until there are `most` rows. Gives where it stopped. */
  take(at: number, line: number, rows: Row[], most: number): number {
    if (at >= this.#end) this.#decode(at);
    const text = this.#text;
    let start = at - this.#start;
    for (let last = line; start < text.length && rows.length < most;) {
      const lf = text.indexOf('\n', start);
      if (this.#cr < start) this.#cr = indexOrEnd(text, '\r', start);
      if (this.#cr < lf - 1) break;
      rows.push(lineRow(text.slice(start, Math.min(this.#cr, lf)), ++last));
      start = lf + 1;
    }
    return this.#start + start;
  }

  #decode(at: number): void {
    const window = this.#bytes.subarray(at, at + this.#windowBytes);
    const whole = window.subarray(0, window.lastIndexOf(LF) + 1);
    this.#text = isAscii(whole) ? whole.toString('latin1') : '';
    [this.#start, this.#end, this.#cr] = [at, at + (whole.length || window.length), -1];
  }
}
