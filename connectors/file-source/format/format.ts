import type { Schema, Value } from '../../../core/sdk/index.js';
import type { RecordLines } from '../record-lines.js';

export interface Row {
  readonly key: Value;
  readonly keySchema: Schema | null;
  readonly value: Value;
  readonly valueSchema: Schema | null;
  /** The number of its last line. */
  readonly line: number;
}

/** Makes rows of one file's lines. */
export interface Format {
  /** What it has learnt from the lines so far and would need after a restart. It is stored with the position. */
  readonly layout?: string | undefined;
  /** It cannot go on from the middle of a file with the layout that it was given, and must see the start again. */
  readonly needsStart?: boolean;
  /**
   * Reads the record that starts with `first`, taking its other lines from `lines`. After `unfinished` it is asked
   * again, with more lines. A BadRecordError sets aside the lines that are taken and not given back.
   */
  parse(first: string, lines: RecordLines): readonly Row[] | 'unfinished';
  /** Whether passing over this line could make the rest of the file be misread. */
  mayBeHeader?(line: number): boolean;
}

export type FormatFactory = (file: string, layout: string | undefined) => Format;
