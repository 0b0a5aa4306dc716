import { isUtf8 } from 'node:buffer';
import { BrokenText, type Cell } from '../../sql/cell.js';
import type { SqliteConnection, SqliteValue } from '../../sql/sqlite/connection.js';
import { BATCH_BYTES } from '../database.js';

/**
 * Runs a SELECT into a temporary table, which is a file, and reads that in blocks. The SELECT runs on another thread,
 * sees one snapshot, and holds its lock on the database only while it copies, however slow the reader is.
 */
export class Spool {
  readonly #connection: SqliteConnection;
  readonly #decode: (bytes: Buffer) => Cell;

  /** `encoding` is the database's, as `pragma encoding` gives it. */
  constructor(connection: SqliteConnection, encoding: string) {
    this.#connection = connection;
    this.#decode = encoding === 'UTF-8' ? fromUtf8 : fromUtf16(encoding);
  }

  /** `rest` starts with FROM. */
  async *blocks(
    terms: readonly string[],
    rest: string,
    maxRows: number,
    doing: string,
  ): AsyncGenerator<(Cell | null)[][]> {
    const connection = this.#connection;
    connection.checkSameFile();
    // With a unary plus, a column has no affinity, and so its copy is not converted.
    const copied = terms.map((term, at) => `+(${term}) as c${at}`);
    await connection.exec('drop table if exists temp.headrace_spool', doing);
    await connection.exec(`create temp table headrace_spool as select ${copied.join(', ')} ${rest}`, doing);
    const page = 'from temp.headrace_spool where rowid > ? order by rowid limit ?';
    const sizes = await connection.prepare(
      `select ${sumOf(terms.map((_, at) => `coalesce(octet_length(c${at}), 0)`))} ${page}`,
      doing,
    );
    const values = await connection.prepare(
      `select ${terms.map((_, at) => swapped(`c${at}`)).join(', ')} ${page}`,
      doing,
    );
    for (let done = 0n; ;) {
      const count = rowsThatFit(await connection.attempt(doing, () => sizes.all([done, BigInt(maxRows)])));
      if (count === 0n) break;
      const rows = await connection.attempt(doing, () => values.all([done, count]));
      done += count;
      yield rows.map((row) => row.map((value) => this.#cellOf(value)));
    }
    await connection.exec('drop table temp.headrace_spool', doing);
  }

  /** For a query of at most one row. */
  async row(terms: readonly string[], rest: string, doing: string): Promise<(Cell | null)[] | undefined> {
    let found: (Cell | null)[] | undefined;
    for await (const [row] of this.blocks(terms, rest, 1, doing)) found ??= row;
    return found;
  }

  #cellOf(value: SqliteValue): Cell | null {
    if (typeof value === 'string') return Buffer.from(value, 'hex');
    return Buffer.isBuffer(value) ? this.#decode(value) : value;
  }
}

/** The driver cannot be trusted with text, so text travels as a blob, and a blob as text in hexadecimal. */
function swapped(column: string): string {
  return `case typeof(${column}) when 'text' then cast(${column} as blob) when 'blob' then hex(${column}) else ${column} end`;
}

/** Balanced, since SQLite limits the depth of an expression. */
function sumOf(terms: readonly string[]): string {
  const half = terms.length >> 1;
  return half === 0 ? (terms[0] ?? '0') : `(${sumOf(terms.slice(0, half))} + ${sumOf(terms.slice(half))})`;
}

function rowsThatFit(sizes: readonly SqliteValue[][]): bigint {
  let bytes = 0;
  const over = sizes.findIndex(([size]) => (bytes += Number(size)) > BATCH_BYTES);
  return BigInt(over < 0 ? sizes.length : Math.max(over, 1));
}

function fromUtf8(bytes: Buffer): Cell {
  const text = bytes.toString();
  return text.includes('\ufffd') && !isUtf8(bytes) ? new BrokenText(bytes) : text;
}

function fromUtf16(encoding: string): (bytes: Buffer) => Cell {
  const decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: true });
  return (bytes) => {
    try {
      return decoder.decode(bytes);
    } catch {
      return new BrokenText(bytes);
    }
  };
}
