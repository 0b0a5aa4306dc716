import type { Encoding } from './encoding.js';

/** Finds where lines end in a buffer. LF, CRLF and a lone CR each end a line. */
export class LineEnds {
  /** After `find` succeeds: where the line's text stops, and where the next line starts. */
  textEnd = 0;
  next = 0;

  readonly #bytes: Buffer;
  readonly #encoding: Encoding;
  readonly #isLast: boolean;
  // Each is searched for only once it is passed, so that a file with none of one kind is not searched per line.
  #lf = -1;
  #cr = -1;
  #lfFrom = 0;
  #crFrom = 0;

  /** `isLast` says that no byte will follow the buffer, so that what is left at its end is a line too. */
  constructor(bytes: Buffer, encoding: Encoding, isLast: boolean) {
    this.#bytes = bytes;
    this.#encoding = encoding;
    this.#isLast = isLast;
  }

  find(start: number): boolean {
    const { length } = this.#bytes;
    const { lf, cr } = this.#encoding;
    if (start >= length) return false;
    if (this.#lf < start || start < this.#lfFrom) this.#lf = this.#indexOf(lf, (this.#lfFrom = start));
    if (this.#cr < start || start < this.#crFrom) this.#cr = this.#indexOf(cr, (this.#crFrom = start));
    this.textEnd = Math.min(this.#lf, this.#cr, length);
    const endsInLf = this.#lf === this.textEnd || this.#lf === this.textEnd + cr.length;
    this.next = Math.min((endsInLf ? this.#lf : this.#cr) + lf.length, length);
    // A CR at the very end may be the first half of a CRLF.
    return endsInLf || this.#isLast || this.next + lf.length <= length;
  }

  #indexOf(unit: Buffer, start: number): number {
    const needle = unit.length === 1 ? (unit[0] ?? unit) : unit;
    let at = this.#bytes.indexOf(needle, start);
    // In UTF-16, the halves of two other characters can spell a line end.
    while (at >= 0 && (at - start) % unit.length !== 0) at = this.#bytes.indexOf(needle, at + 1);
    return at < 0 ? Infinity : at;
  }
}
