import { BadRecordError } from '../../core/sdk/index.js';
import type { Content, FileState } from './content.js';
import { encodingOf, UTF_8, type Encoding } from './encoding.js';
import { UnreadableFile } from './errors.js';
import type { Format, FormatFactory, Row } from './format/format.js';
import { LineEnds } from './line-ends.js';
import type { Found } from './locate.js';
import { fingerprint, holdsMark, SAMPLE_BYTES, type Mark } from './mark.js';
import { lineRow, PlainLines } from './plain-lines.js';
import { RecordLines, type Stop } from './record-lines.js';

export const READ_BYTES = 1024 * 1024;
const MIN_READ_BYTES = 1024;

export interface Reading {
  readonly batchSize: number;
  readonly maxBytes: number;
  readonly charset: Encoding;
  /** Without one, each line is a record. */
  readonly format: FormatFactory | undefined;
}

/** Rows with the mark just after them, or input that cannot be a record. */
export type Piece =
  | { readonly rows: readonly Row[]; readonly mark: Mark }
  | { readonly error: BadRecordError; readonly input: Buffer };

export interface Bounds {
  /** Read nothing past this position. */
  readonly limit: number;
  /** Nothing more will be written, so a last line with no newline is whole. */
  readonly isFinal: boolean;
  /** The writer has paused, so a record that only the next one would end is whole. */
  readonly isQuiet?: boolean;
}

/** `replaced`: the bytes already read are no longer there, as after a copy and truncate. */
export type Outcome = 'drained' | 'replaced';

/** Reads one file's records. It keeps no half record: what follows its position is read again each time. */
export class LineReader {
  readonly #content: Content;
  readonly #reading: Reading;
  readonly #format: Format | undefined;
  #head: Buffer;
  /** The bytes just before the position, once they are known. */
  #before: Buffer | undefined;
  #position: number;
  #lines: number;
  #skipping: boolean;
  #mark: Mark | undefined;
  /** Lines that end by this position were delivered by someone else. */
  #deliveredTo: number;
  #unfinished: string | undefined;

  constructor({ content, head, resumeAt }: Omit<Found, 'isLive'>, reading: Reading, deliveredTo = 0) {
    this.#content = content;
    this.#reading = reading;
    this.#format = reading.format?.(content.path, resumeAt?.layout);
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

  /** Says so if the writer has paused inside a record, which holds back the lines after it. */
  get unfinished(): string | undefined {
    return this.#unfinished;
  }

  /** Reads what is there now. `state` was taken before this call. */
  async *read(state: FileState, { limit, isFinal, isQuiet }: Bounds): AsyncGenerator<Piece, Outcome> {
    if (this.#format?.needsStart && this.#mark && !this.#before) {
      if (!(await holdsMark(this.#content, this.#head, this.#mark))) return 'replaced';
      this.#deliveredTo = this.#position;
      [this.#mark, this.#position, this.#lines, this.#skipping] = [undefined, 0, 0, false];
    }
    // Each megabyte of buffers that is dropped brings a full collection nearer, and a quiet file needs none.
    const left = this.#content.isCompressed ? Infinity : state.size - this.#position + 1;
    let memory: Buffer | undefined;
    for (let length = Math.min(Math.max(left, MIN_READ_BYTES), READ_BYTES); ;) {
      const start = this.#position;
      const overlap = Math.min(start, SAMPLE_BYTES);
      const wanted = overlap + Math.max(0, Math.min(length, limit - start));
      if (!memory || memory.length < wanted) memory = Buffer.allocUnsafe(wanted + SAMPLE_BYTES);
      const bytes = await this.#content.read(start - overlap, wanted, memory);
      if (!(await this.#isSameFile(bytes.subarray(0, overlap)))) return 'replaced';
      const atEnd = bytes.length < wanted || start + length >= limit;
      const stop = atEnd && isFinal ? 'end' : atEnd && isQuiet ? 'pause' : 'more';
      yield* this.#split(bytes, overlap, state, stop);
      if (atEnd) return 'drained';
      // No progress means one record that fills the buffer, and max.line.bytes bounds that.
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

  *#split(bytes: Buffer, overlap: number, state: FileState, stop: Stop): Generator<Piece> {
    const { batchSize, maxBytes, charset } = this.#reading;
    const { encoding, bomBytes } = encodingOf(this.#head, this.#content.path, charset);
    const base = this.#position - overlap;
    const ends = new LineEnds(bytes, encoding, stop === 'end');
    const lines = new RecordLines(bytes, ends, encoding, maxBytes, stop);
    let at = this.#position === 0 ? Math.min(bomBytes, bytes.length) : overlap;
    let rows: Row[] = [];
    // A writer that does not append leaves a hole of zeros where a truncated file's old lines were.
    const mayBeHole = this.#lines === 0 && bomBytes === 0 && encoding.lf.length === 1;
    if (mayBeHole && bytes.subarray(0, at).every((byte) => byte === 0)) while (bytes[at] === 0) at++;
    if (this.#lines > 0 && !this.#skipping && ends.find(at) && endsEarlierLine(bytes, at, ends, encoding)) {
      at = ends.next;
    }

    const plain = !this.#format && encoding === UTF_8 ? new PlainLines(bytes, maxBytes) : undefined;
    this.#unfinished = undefined;
    while (at < bytes.length) {
      if (rows.length >= batchSize) {
        yield* this.#advance(rows, bytes, base, at, state);
        rows = [];
      }
      if (plain && !this.#skipping && base + at >= this.#deliveredTo) {
        const before = rows.length;
        at = plain.take(at, this.#lines, rows, batchSize);
        this.#lines += rows.length - before;
        if (rows.length > before) continue;
      }
      const isWhole = ends.find(at);
      let { textEnd, next } = ends;
      const isTooLong = textEnd - at > maxBytes + (isWhole ? 0 : encoding.lf.length - 1);
      if (!isWhole && !isTooLong && !this.#skipping) break;
      if (!this.#skipping) {
        const text = isTooLong ? undefined : encoding.decode(bytes, at, textEnd);
        let line = this.#lines + 1;
        let error: BadRecordError | undefined;
        if (text === undefined) {
          error = this.#badLine(base + at, isTooLong, encoding);
        } else if (this.#format) {
          lines.begin(at, line);
          const parsed = this.#parse(this.#format, text, lines);
          if (parsed === 'unfinished') break;
          ({ textEnd, next, last: line } = lines);
          if (parsed instanceof BadRecordError) error = parsed;
          else if (base + next > this.#deliveredTo) for (const row of parsed) rows.push(row);
        } else if (base + next > this.#deliveredTo) {
          rows.push(lineRow(text, line));
        }
        if (error && base + next > this.#deliveredTo) {
          yield* this.#advance(rows, bytes, base, at, state);
          rows = [];
          // Of a line that is too long, only its start is sure to be in memory.
          yield { error, input: Buffer.from(bytes.subarray(at, Math.min(textEnd, at + maxBytes))) };
        }
        this.#lines = line;
      }
      this.#skipping = !isWhole;
      if (!isWhole) {
        at = textEnd - ((textEnd - at) % encoding.lf.length);
        break;
      }
      at = next;
    }
    yield* this.#advance(rows, bytes, base, at, state);
  }

  #parse(format: Format, text: string, lines: RecordLines): ReturnType<Format['parse']> | BadRecordError {
    try {
      const parsed = format.parse(text, lines);
      if (parsed === 'unfinished' && lines.atEnd === 'pause') {
        this.#unfinished = `Waiting for the end of what starts at line ${lines.first} of ${this.#content.path}. Look there for a quote that is never closed, or a missing header.`;
      }
      return parsed;
    } catch (error) {
      if (!(error instanceof BadRecordError)) throw error;
      return new BadRecordError(`Line ${lines.first} of ${this.#content.path}: ${error.message}`);
    }
  }

  /** Moves the position to `at` in the buffer, and gives the rows before it with their mark. */
  *#advance(rows: Row[], bytes: Buffer, base: number, at: number, state: FileState): Generator<Piece> {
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
      layout: this.#format?.layout,
    };
    if (rows.length > 0 || position >= this.#deliveredTo) yield { rows, mark: this.#mark };
  }

  #badLine(position: number, isTooLong: boolean, encoding: Encoding): BadRecordError {
    const problem = isTooLong
      ? `is longer than ${this.#reading.maxBytes} bytes. Raise max.line.bytes`
      : `is not valid ${encoding.name}. Name the file's encoding in file.charset`;
    const message = `Line ${this.#lines + 1} of ${this.#content.path} (at byte ${position}) ${problem}`;
    if (this.#format?.mayBeHeader?.(this.#lines + 1)) throw new UnreadableFile(`${message}.`);
    return new BadRecordError(`${message}, or set errors.tolerance=all to skip such lines.`);
  }
}

/** Whether the line end at `at` belongs to a last line that was delivered before that was written. */
function endsEarlierLine(bytes: Buffer, at: number, ends: LineEnds, { lf, cr }: Encoding): boolean {
  const previous = bytes.subarray(at - lf.length, at);
  if (ends.textEnd !== at || previous.equals(lf)) return false;
  return !previous.equals(cr) || lf.equals(bytes.subarray(at, ends.next));
}
