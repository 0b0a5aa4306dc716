import { decodeUtf8 } from '../../../../core/convert/codecs.js';
import { messageOf, parseJson, type Value } from '../../../../core/sdk/index.js';
import { UnreadableFile } from '../../format.js';
import { splitAt } from './records.js';

const LINE_FEED = Buffer.from('\n');

/** Gives a line's row, or undefined if it makes none. */
export type LineReader = (line: string, number: number) => Value | undefined;

/** The rows before a bad line are handed on before its error. */
export async function* readLines(pieces: AsyncIterable<Buffer>, read: LineReader): AsyncGenerator<Value[]> {
  let number = 0;
  for await (const lines of splitAt(LINE_FEED, pieces)) {
    const rows: Value[] = [];
    try {
      for (const bytes of lines) {
        const line = decodeUtf8(bytes);
        number++;
        if (line === undefined) throw new UnreadableFile(`is not UTF-8 text at line ${number}`);
        const row = read(line, number);
        if (row !== undefined) rows.push(row);
      }
    } catch (error) {
      yield rows;
      throw error;
    }
    yield rows;
  }
}

export function withoutMark(line: string, number: number): string {
  return number === 1 && line.startsWith('\ufeff') ? line.slice(1) : line;
}

export function readJsonLine(line: string, number: number): Value | undefined {
  if (line.trim() === '') return undefined;
  try {
    return parseJson(withoutMark(line, number));
  } catch (cause) {
    throw new UnreadableFile(`has no whole JSON value on line ${number} (${messageOf(cause)})`, { cause });
  }
}
