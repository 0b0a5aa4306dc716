import { Decimal, parseJson, setField, type Struct, type Value } from '../../../../core/sdk/index.js';
import { UnreadableFile, type FileContents } from '../../format.js';
import { ANY_JSON } from '../../schema/untyped.js';
import { MAX_UNIT_BYTES } from '../compression.js';
import { readLines, withoutMark } from './lines.js';

const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d{1,3})?$/;
/** With no byte order mark, UTF-16 in a Latin script is valid UTF-8 in which every other byte is zero. */
const UTF16 = /^(?:[^\0]\0){2}|^(?:\0[^\0]){2}/;
const WORDS = new Map<string, Value>([
  ['', null],
  ['\\n', null],
  ['null', null],
  ['true', true],
  ['false', false],
]);

export interface CsvLayout {
  /** Left out, it is the one that the first row has outside quotes. */
  readonly delimiter?: string | undefined;
  readonly header: boolean;
}

/** CSV declares no types. As we write it, a cell in quotes is text, and any other is NULL, a boolean or a number. */
export async function readCsv(pieces: AsyncIterable<Buffer>, layout: CsvLayout): Promise<FileContents> {
  const table = new Table(layout);
  const batches = readLines(pieces, (line, number) => table.read(withoutMark(line, number), number));
  const first: Value[][] = [];
  while (!table.names) {
    const next = await batches.next();
    if (next.done) break;
    first.push(next.value);
  }
  async function* all(): AsyncGenerator<Value[]> {
    yield* first;
    yield* batches;
    table.end();
  }
  const fields = table.names?.map((name) => ({ name, schema: ANY_JSON }));
  return { schema: fields ? { type: 'struct', fields } : null, count: undefined, batches: all() };
}

class Table {
  names: readonly string[] | undefined;
  readonly #header: boolean;
  #delimiter: string | undefined;
  /** A row whose quotes are still open. */
  #open: { readonly text: string; readonly line: number } | undefined;

  constructor({ delimiter, header }: CsvLayout) {
    this.#delimiter = delimiter;
    this.#header = header;
  }

  read(line: string, number: number): Struct | undefined {
    if (number === 1 && UTF16.test(line)) throw new UnreadableFile('is not UTF-8 text at line 1');
    const open = this.#open;
    const text = open ? `${open.text}\n${line}` : line;
    const start = open?.line ?? number;
    const isOpen = hasOddQuotes(line) !== (open !== undefined);
    this.#open = isOpen ? { text, line: start } : undefined;
    if (isOpen && text.length > MAX_UNIT_BYTES) this.end();
    return isOpen ? undefined : this.#row(text.endsWith('\r') ? text.slice(0, -1) : text, start);
  }

  end(): void {
    if (this.#open) throw new UnreadableFile(`has a quote on line ${this.#open.line} that is never closed`);
  }

  #row(text: string, line: number): Struct | undefined {
    // In a file of one column, an empty line is a NULL.
    if (this.names?.length !== 1 && /^ *$/.test(text)) return undefined;
    const cells = splitCells(text, (this.#delimiter ??= delimiterOf(text, line)), line);
    if (!this.names) {
      this.names = cells.map(({ text }, at) => (this.#header ? text : `column${at + 1}`));
      if (new Set(this.names).size < cells.length)
        throw new UnreadableFile(`has two columns of one name in its header, on line ${line}`);
      if (this.#header) return undefined;
    }
    const { names } = this;
    if (cells.length !== names.length)
      throw new UnreadableFile(
        `has ${cells.length} cells on line ${line}, but ${names.length} in its first row`,
      );
    const row: Struct = {};
    for (const [at, { text, isQuoted }] of cells.entries())
      setField(row, names[at] ?? '', isQuoted ? text : bareValue(text));
    return row;
  }
}

function hasOddQuotes(line: string): boolean {
  let isOdd = false;
  for (let at = line.indexOf('"'); at >= 0; at = line.indexOf('"', at + 1)) isOdd = !isOdd;
  return isOdd;
}

function delimiterOf(row: string, line: number): string {
  const [first = ',', second] = new Set(row.replace(/"[^"]*"/g, '').match(/[,;|\t]/g));
  if (second === undefined) return first;
  throw new UnreadableFile(
    `has both ${JSON.stringify(first)} and ${JSON.stringify(second)} on line ${line}, so its delimiter must be given`,
  );
}

function splitCells(row: string, delimiter: string, line: number): { text: string; isQuoted: boolean }[] {
  const cells = [];
  for (let at = 0; at <= row.length; at++) {
    const isQuoted = row[at] === '"';
    let end = isQuoted ? row.indexOf('"', at + 1) + 1 : row.indexOf(delimiter, at);
    while (isQuoted && row[end] === '"') end = row.indexOf('"', end + 1) + 1;
    if (end < 0) end = row.length;
    const text = isQuoted ? row.slice(at + 1, end - 1).replaceAll('""', '"') : row.slice(at, end);
    if (isQuoted ? end < row.length && row[end] !== delimiter : /["\r]/.test(text))
      throw new UnreadableFile(
        `has a stray quote or carriage return in cell ${cells.length + 1} of line ${line}`,
      );
    cells.push({ text, isQuoted });
    at = end;
  }
  return cells;
}

function bareValue(text: string): Value {
  const word = text.length <= 5 ? WORDS.get(text.toLowerCase()) : undefined;
  if (word !== undefined) return word;
  if (!NUMBER.test(text) || text.length > 1000) return text;
  // A decimal keeps its last zeros, but has no exponent and no negative zero.
  return /^(?!-0\.0+$)-?\d+\.\d+$/.test(text) ? Decimal.parse(text) : parseJson(text);
}
