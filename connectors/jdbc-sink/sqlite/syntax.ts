import { quoteName, quoteText } from '../../sql/sqlite/quote.js';
import type { Syntax } from '../database.js';
import type { ColumnType, Objection } from '../values/column-type.js';
import type { Meaning } from '../values/meaning.js';

/** Every decimal of this many digits comes back from a double. */
const DOUBLE_DIGITS = 15;
const LOOKS_LIKE_A_NUMBER = /^\s*[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?\s*$/i;

const DECLARED: Readonly<Partial<Record<Meaning['kind'], string>>> = {
  ...{
    int8: 'INTEGER',
    int16: 'INTEGER',
    int32: 'INTEGER',
    int64: 'INTEGER',
    year: 'INTEGER',
    duration: 'INTEGER',
  },
  ...{ float32: 'REAL', float64: 'REAL', boolean: 'BOOLEAN', bytes: 'BLOB', bits: 'BLOB' },
  ...{ date: 'DATE', time: 'TIME', timestamp: 'DATETIME', zonedTimestamp: 'DATETIME' },
};

function declare(meaning: Meaning): string {
  if (meaning.kind !== 'decimal') return DECLARED[meaning.kind] ?? 'TEXT';
  const { precision, scale } = meaning;
  // The word TEXT gives the column that affinity, so that SQLite leaves the digits alone.
  if (scale === undefined) return 'DECIMAL TEXT';
  const fits = precision !== undefined && precision <= DOUBLE_DIGITS;
  return `${fits ? 'NUMERIC' : 'DECIMAL TEXT'}(${precision ?? Math.max(scale, 1000)},${scale})`;
}

const becomesANumber: Objection = (text) =>
  LOOKS_LIKE_A_NUMBER.test(text) && !(Number.isSafeInteger(Number(text)) && String(Number(text)) === text)
    ? 'SQLite would turn the text into a number, as it does not in a TEXT column'
    : undefined;

/** The first four tests are SQLite's own rules of affinity, in its order. */
function columnType(typeName: string): ColumnType {
  if (/INT/i.test(typeName)) return { family: 'decimal', binary: true };
  if (/CHAR|CLOB|TEXT/i.test(typeName)) return { family: 'text' };
  if (/BLOB|^$|^ANY$/i.test(typeName)) return { family: 'any' };
  if (/REAL|FLOA|DOUB/i.test(typeName)) return { family: 'float', beyond: 'infinity' };
  if (/^(NUM|DEC|BOOL|BIT|MONEY)/i.test(typeName)) return { family: 'decimal', binary: true };
  const otherwise: ColumnType = { family: 'text', objection: becomesANumber };
  if (/^(DATETIME|TIMESTAMP)/i.test(typeName)) return { family: 'timestamp', digits: 9, otherwise };
  if (/^TIME/i.test(typeName)) return { family: 'time', digits: 9, otherwise };
  return /^DATE/i.test(typeName) ? { family: 'date', digits: 0, otherwise } : otherwise;
}

export const sqliteSyntax: Syntax = {
  quoteName,
  literal(cell) {
    if (typeof cell === 'string') return quoteText(cell);
    return Buffer.isBuffer(cell) ? `x'${cell.toString('hex')}'` : String(cell);
  },
  // SQLite has no schemas, so a dot is part of the name.
  tableName: (parts) => ({ schema: undefined, name: parts.join('.') }),
  fold: (name) => name,
  nameProblem: () => undefined,
  declare,
  columnType,
  // The driver cannot take all text, and a column may hold values of any kind, so a letter says which.
  textOf: (value) =>
    `case typeof(${value}) when 'null' then null when 'text' then 't' || hex(${value}) when 'blob' then 'b' || hex(${value}) when 'real' then 'r' || quote(${value}) else 'i' || ${value} end`,
  fromText(text) {
    const rest = text.slice(1);
    if (text.startsWith('i')) return BigInt(rest);
    if (text.startsWith('r')) return Number(rest.replace('Inf', 'Infinity'));
    return text.startsWith('b') ? Buffer.from(rest, 'hex') : Buffer.from(rest, 'hex').toString();
  },
  hexOf: ({ quoted }) =>
    `case typeof(${quoted}) when 'null' then null when 'blob' then 'x' || hex(${quoted}) else hex(${quoted}) end`,
};
