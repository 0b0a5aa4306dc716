import type { TextRow } from '../../sql/mysql/connection.js';
import { Cursor, hasBit } from '../../sql/mysql/cursor.js';
import type { Charsets } from '../../sql/mysql/charsets.js';
import { quoteName } from '../../sql/mysql/quote.js';
import type { ResultColumn } from '../../sql/mysql/result-set.js';
import {
  BLOB_TYPES,
  type ColumnDefinition,
  type IndexDefinition,
  PRIMARY,
  rowKeys,
  sameName,
  type TableDefinition,
  TEXT_TYPES,
} from '../ddl/definition.js';
import { digest } from '../position.js';
import { dateText, timeText } from '../types/calendar.js';
import { discarding, type Intake } from '../types/intake.js';
import { formOf, resultCell } from './result-cells.js';

/** All that `after` may hold, since it comes back from storage that a user can edit. */
const LITERAL = /^(?:-?[\d.]+(?:e[+-]?\d+)?|'[\d :.-]+'|_[a-z\d]+ x'[\da-f]*')$/;

/** The most characters that an ordinary index holds in every character set. */
const MAX_KEY_LENGTH = 768;

/** The keys that rows can be read in order of. MariaDB keeps a longer one as a hash, and sorts by only its start. */
export function orderingKeys(definition: TableDefinition): IndexDefinition[] {
  const isLong = ({ type, length = 0 }: ColumnDefinition): boolean =>
    length > MAX_KEY_LENGTH || TEXT_TYPES.includes(type) || BLOB_TYPES.includes(type);
  const long = definition.columns.filter(isLong).map(({ name }) => name);
  return rowKeys(definition).filter(
    ({ name, columns }) => name === PRIMARY || !columns.some((column) => long.includes(column)),
  );
}

/** Reads a table in order of a unique key, and resumes after a row. */
export class KeyRange {
  /** Empty for a table with no such key. */
  readonly columns: readonly ColumnDefinition[];
  readonly #definition: TableDefinition;
  /** Tells whether a stored key is still a key of this table, with the same rows after it. */
  readonly #mark: string;

  /**
   * `shown` is the server's SHOW FULL COLUMNS, whose types and collations decide the order. A surrogate key is used
   * only if an index makes it unique, since rows that tie would be skipped.
   */
  constructor(definition: TableDefinition, shown: readonly TextRow[], surrogateKey = '') {
    const keys = orderingKeys(definition);
    const key = keys.find(({ columns }) => sameName(columns.join(), surrogateKey)) ?? keys[0];
    this.columns =
      key?.columns.flatMap((name) => definition.columns.filter((column) => column.name === name)) ?? [];
    this.#definition = definition;
    this.#mark = digest(
      this.columns.map(({ name }) => shown.find(([each]) => sameName(each ?? '', name))?.slice(0, 3)),
    );
  }

  /** To select after the table's own columns. These types are ordered by their numbers, but compared with text as text. */
  get extraColumns(): string[] {
    return this.columns.filter(isNumbered).map(({ name }) => `cast(${quoteName(name)} as unsigned)`);
  }

  get order(): string {
    return this.columns.length > 0
      ? ` order by ${this.columns.map(({ name }) => quoteName(name)).join()}`
      : '';
  }

  /** For the rows after a stored key. Undefined where the table must be read from its start. */
  condition(after: string | undefined): string | undefined {
    const [mark, ...values] = after?.split(',') ?? [];
    if (
      mark !== this.#mark ||
      values.length !== this.columns.length ||
      !values.every((value) => LITERAL.test(value))
    )
      return undefined;
    const names = this.columns.map(({ name }) => quoteName(name));
    const ways = names.map((_, last) =>
      names
        .slice(0, last + 1)
        .map((name, at) => `${name} ${at === last ? '>' : '='} ${values[at]}`)
        .join(' and '),
    );
    return ways.join(' or ');
  }

  /** The key of a row of a result that has all the table's columns, and then the extra ones. */
  keyOf(row: Buffer, result: readonly ResultColumn[], charsets: Charsets): string | undefined {
    if (this.columns.length === 0) return undefined;
    const cursor = new Cursor(row, 1 + ((result.length + 9) >> 3));
    const all = this.#definition.columns;
    let extra = all.length;
    const places = this.columns.map((column) => (isNumbered(column) ? extra++ : all.indexOf(column)));
    const literals = result.map((column, at) => {
      if (hasBit(row, 1, at + 2)) return null;
      const intake = literalIntake(formOf(column), charsets.ofCollation(column.collation) ?? 'binary');
      return resultCell(column, places.includes(at) ? intake : discarding(intake))(cursor);
    });
    return [
      this.#mark,
      ...places.map((at) => literals[at]).filter((literal) => typeof literal === 'string'),
    ].join();
  }
}

function isNumbered({ type }: ColumnDefinition): boolean {
  return type === 'enum' || type === 'set' || type === 'bit';
}

function literalIntake(takes: Intake['takes'], charset: string): Intake {
  switch (takes) {
    case 'float':
      return { takes, convert: (value) => value.toExponential() };
    case 'calendar':
      return { takes, convert: (date, micros) => `'${dateText(date)} ${timeText(micros)}'` };
    case 'time':
      return { takes, convert: (micros) => `'${timeText(micros)}'` };
    case 'bytes':
      return { takes, convert: (bytes, start, end) => `_${charset} x'${bytes.toString('hex', start, end)}'` };
    default:
      return { takes, convert: String };
  }
}
