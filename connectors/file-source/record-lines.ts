import type { Encoding } from './encoding.js';
import type { LineEnds } from './line-ends.js';

/**
 * Why there is no next line. `more`: it is yet to be read or written. `pause`: so too, but the writer has paused.
 * `end`: the file is complete. `bound`: the record would be too long with it, or it is not valid text.
 */
export type Stop = 'more' | 'pause' | 'end' | 'bound';

/** The lines of one record, which a format takes one by one after the first. */
export class RecordLines {
  /** The number of the record's first line. */
  first = 0;
  stop: Stop = 'more';

  #start = 0;
  /** For each line taken, where its text stops and where the next starts. */
  readonly #taken: number[] = [];

  constructor(
    private readonly bytes: Buffer,
    private readonly ends: LineEnds,
    private readonly encoding: Encoding,
    private readonly maxBytes: number,
    /** What stops the lines at the end of the bytes. A half line there makes `stop` say `more` even so. */
    readonly atEnd: Stop,
  ) {}

  /** Starts a record with the line that `ends` has just found at `start`. */
  begin(start: number, line: number): void {
    this.#start = start;
    this.first = line;
    this.#taken.length = 0;
    this.#taken.push(this.ends.textEnd, this.ends.next);
  }

  get last(): number {
    return this.first + this.#taken.length / 2 - 1;
  }

  get textEnd(): number {
    return this.#taken.at(-2) ?? 0;
  }

  get next(): number {
    return this.#taken.at(-1) ?? 0;
  }

  /** Adds the next line to the record. After undefined, see `stop`. */
  take(): string | undefined {
    const { bytes, ends, next: at } = this;
    if (at >= bytes.length) return this.#none(this.atEnd);
    const isWhole = ends.find(at);
    if (ends.textEnd - this.#start > this.maxBytes) return this.#none('bound');
    if (!isWhole) return this.#none('more');
    const text = this.encoding.decode(bytes, at, ends.textEnd);
    if (text === undefined) return this.#none('bound');
    this.#taken.push(ends.textEnd, ends.next);
    return text;
  }

  /** Gives back all but the first `count` lines. */
  keep(count: number): void {
    this.#taken.length = 2 * count;
  }

  #none(stop: Stop): undefined {
    this.stop = stop;
    return undefined;
  }
}
