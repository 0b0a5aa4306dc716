import { BadRecordError } from '../../core/sdk/index.js';
import type { Content, FileState } from './content.js';
import { encodingOf, type Encoding } from './encoding.js';
import { LineEnds } from './line-ends.js';
import type { Found } from './locate.js';
import { fingerprint, SAMPLE_BYTES, type Mark } from './mark.js';
import type { Settings } from './settings.js';

export const READ_BYTES = 1024 * 1024;

/** Lines with the mark just after them, or a line that cannot be a record. */
export type Piece =
  | { readonly lines: readonly string[]; readonly mark: Mark }
  | { readonly error: BadRecordError; readonly input: Buffer };

export interface Bounds {
  /** Read nothing past this position. */
  readonly limit: number;
  /** Nothing more will be written, so a last line with no newline is whole. */
  readonly isFinal: boolean;
}

/** `replaced`: the bytes already read are no longer there, as after a copy and truncate. */
export type Outcome = 'drained' | 'replaced';

/** Reads one file's lines. It keeps no half line: what follows its position is read again each time. */
export class LineReader {
  readonly #content: Content;
  readonly #settings: Settings;
  #head: Buffer;
  /** The bytes just before the position, once they are known. */
  #before: Buffer | undefined;
  #position: number;
  #lines: number;
  #skipping: boolean;
  #mark: Mark | undefined;
  /** Lines that end by this position were delivered by someone else. */
  readonly #deliveredTo: number;

  constructor({ content, head, resumeAt }: Found, settings: Settings, deliveredTo: number) {
    this.#content = content;
    this.#settings = settings;
    this.#head = head;
    this.#mark = resumeAt;
    this.#position = resumeAt?.position ?? 0;
    this.#lines = resumeAt?.lines ?? 0;
    this.#skipping = resumeAt?.skipping ?? false;
    this.#deliveredTo = deliveredTo;
  }

  /** Undefined until something has been read from this file. */
  get mark(): Mark | undefined {
    return this.#mark;
  }

  /** Reads what is there now. `state` was taken before this call. */
  async *read(state: FileState, { limit, isFinal }: Bounds): AsyncGenerator<Piece, Outcome> {
    for (let length = READ_BYTES; ;) {
      const start = this.#position;
      const overlap = Math.min(start, SAMPLE_BYTES);
      const wanted = overlap + Math.max(0, Math.min(length, limit - start));
      const bytes = await this.#content.read(start - overlap, wanted);
      if (!(await this.#isSameFile(bytes.subarray(0, overlap)))) return 'replaced';
      const atEnd = bytes.length < wanted || start + length >= limit;
      yield* this.#split(bytes, overlap, state, atEnd && isFinal);
      if (atEnd) return 'drained';
      // No progress means one line that fills the buffer. Past max.line.bytes it is skipped, which bounds this.
      length = this.#position === start ? length * 2 : READ_BYTES;
    }
  }

  /** Checked after each read, so that bytes from after a truncation are never taken for a continuation. */
  async #isSameFile(before: Buffer): Promise<boolean> {
    if (!this.#content.isCompressed) {
      const head = await this.#content.read(0, SAMPLE_BYTES);
      if (!this.#head.equals(head.subarray(0, this.#head.length))) return false;
      this.#head = head;
    }
    if (this.#before) return this.#before.equals(before);
    return !this.#mark || this.#mark.fingerprint === fingerprint(this.#position, this.#head, before);
  }

  *#split(bytes: Buffer, overlap: number, state: FileState, isLast: boolean): Generator<Piece> {
    const { 'batch.size': batchSize, 'max.line.bytes': maxBytes } = this.#settings;
    const { encoding, bomBytes } = encodingOf(this.#head, this.#content.path);
    const base = this.#position - overlap;
    const ends = new LineEnds(bytes, encoding, isLast);
    let at = this.#position === 0 ? Math.min(bomBytes, bytes.length) : overlap;
    let lines: string[] = [];
    // A writer that does not append leaves a hole of zeros where a truncated file's old lines were.
    const inHole = this.#lines === 0 && bomBytes === 0 && bytes.subarray(0, at).every((byte) => byte === 0);
    while (inHole && bytes[at] === 0) at++;
    if (this.#lines > 0 && !this.#skipping && ends.find(at) && endsEarlierLine(bytes, at, ends, encoding)) {
      at = ends.next;
    }

    for (; at < bytes.length; at = ends.next) {
      const isWhole = ends.find(at);
      const isTooLong = ends.textEnd - at > maxBytes + (isWhole ? 0 : encoding.lf.length - 1);
      if (!isWhole && !isTooLong && !this.#skipping) break;
      if (!this.#skipping) {
        const text = isTooLong ? undefined : encoding.decode(bytes, at, ends.textEnd);
        const isNew = base + ends.next > this.#deliveredTo;
        if (text !== undefined && isNew) lines.push(text);
        if (text === undefined && isNew) {
          yield* this.#advance(lines, bytes, base, at, state);
          lines = [];
          // Of a line that is too long, only its start is sure to be in memory.
          const input = bytes.subarray(at, Math.min(ends.textEnd, at + maxBytes));
          yield { error: this.#badLine(base + at, isTooLong, encoding), input };
        }
        this.#lines++;
      }
      this.#skipping = !isWhole;
      if (!isWhole) {
        at = ends.textEnd - ((ends.textEnd - at) % encoding.lf.length);
        break;
      }
      if (lines.length >= batchSize) {
        yield* this.#advance(lines, bytes, base, ends.next, state);
        lines = [];
      }
    }
    yield* this.#advance(lines, bytes, base, at, state);
  }

  /** Moves the position to `at` in the buffer, and gives the lines before it with their mark. */
  *#advance(lines: string[], bytes: Buffer, base: number, at: number, state: FileState): Generator<Piece> {
    const position = base + at;
    const isMarked = this.#mark?.position === position && this.#mark.fileId === state.id;
    if (position === 0 || (isMarked && this.#mark?.modified === state.modified)) return;
    this.#position = position;
    this.#before = Buffer.from(bytes.subarray(Math.max(0, at - SAMPLE_BYTES), at));
    this.#mark = {
      position,
      lines: this.#lines,
      skipping: this.#skipping,
      fingerprint: fingerprint(position, this.#head, this.#before),
      fileId: state.id,
      modified: state.modified,
    };
    if (lines.length > 0 || position >= this.#deliveredTo) yield { lines, mark: this.#mark };
  }

  #badLine(position: number, isTooLong: boolean, encoding: Encoding): BadRecordError {
    const problem = isTooLong
      ? `is longer than ${this.#settings['max.line.bytes']} bytes. Raise max.line.bytes`
      : `is not valid ${encoding.name}. Convert the file to UTF-8`;
    return new BadRecordError(
      `Line ${this.#lines + 1} of ${this.#content.path} (at byte ${position}) ${problem}, or set errors.tolerance=all to skip such lines.`,
    );
  }
}

/** Whether the line end at `at` belongs to a last line that was delivered before that was written. */
function endsEarlierLine(bytes: Buffer, at: number, ends: LineEnds, { lf, cr }: Encoding): boolean {
  const previous = bytes.subarray(at - lf.length, at);
  if (ends.textEnd !== at || previous.equals(lf)) return false;
  return !previous.equals(cr) || lf.equals(bytes.subarray(at, ends.next));
}
