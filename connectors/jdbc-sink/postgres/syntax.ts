import { quoteName, quoteText } from '../../sql/postgres/quote.js';
import type { Syntax } from '../database.js';
import { type ColumnType, modifiersOf } from '../values/column-type.js';
import type { Meaning, PlainKind } from '../values/meaning.js';
import { cellText } from '../values/texts.js';

const MAX_NAME_BYTES = 63;
const MAX_BITS = 83_886_080;
const SYSTEM_COLUMNS = ['tableoid', 'xmin', 'cmin', 'xmax', 'cmax', 'ctid'];

const DECLARED: Readonly<Record<PlainKind | 'decimal' | 'time' | 'timestamp', string>> = {
  ...{ int8: 'smallint', int16: 'smallint', int32: 'int', int64: 'bigint', year: 'int' },
  ...{ float32: 'real', float64: 'double precision', decimal: 'decimal', boolean: 'boolean' },
  ...{ string: 'text', bytes: 'bytea', json: 'jsonb', uuid: 'uuid', xml: 'xml', ltree: 'ltree' },
  ...{
    date: 'date',
    time: 'time',
    timestamp: 'timestamp',
    zonedTime: 'timetz',
    zonedTimestamp: 'timestamptz',
  },
  ...{
    duration: 'interval',
    interval: 'interval',
    point: 'point',
    geometry: 'geometry',
    geography: 'geography',
  },
};

function declare(meaning: Meaning): string {
  if (meaning.kind === 'bits') return meaning.length > MAX_BITS ? 'bit varying' : `bit(${meaning.length})`;
  if (meaning.kind !== 'array') return DECLARED[meaning.kind];
  return ['array', 'json'].includes(meaning.items.kind) ? 'jsonb' : `${declare(meaning.items)}[]`;
}

function noNul(text: string): string | undefined {
  return text.includes('\0') ? 'PostgreSQL cannot store the NUL character in the text' : undefined;
}

/** The server cuts these types short without a word. */
function atMostBytes(most: number): ColumnType {
  const objection = (text: string): string | undefined =>
    Buffer.byteLength(text) > most ? 'the text is too long' : noNul(text);
  return { family: 'text', objection };
}

/** One that ends at a larger unit than seconds, such as `interval day`, drops the rest of any value. */
function intervalType(name: string, digits = 6): ColumnType {
  const tooFine = /(interval|second)$/.test(name) ? new RegExp(`\\.\\d{${digits}}0*[1-9]`) : /^/;
  return { family: 'interval', tooFine, objection: noNul };
}

/** How `format_type` prints the types that are declared by another name. */
const PRINTED = new Map(
  Object.entries({
    int: 'integer',
    decimal: 'numeric',
    timetz: 'time with time zone',
    timestamptz: 'timestamp with time zone',
  }),
);

/** Reads what `format_type` prints, or what `declare` gives. */
function columnType(typeName: string): ColumnType {
  if (typeName.endsWith('[]')) return { family: 'array', element: columnType(typeName.slice(0, -2)) };
  const [first, second] = modifiersOf(typeName);
  const name = PRINTED.get(typeName) ?? typeName.replace(/\(.*\)/, '').replace(/^.*\./, '');
  const zone = name.endsWith(' with time zone') ? 'offset' : undefined;
  const bare = name.replace(/ with(out)? time zone$/, '');
  switch (bare) {
    case 'smallint':
    case 'integer':
    case 'bigint':
      return { family: 'integer' };
    case 'numeric':
      return { family: 'decimal', scale: second, beyond: 'nan' };
    case 'money':
      return { family: 'decimal', scale: 2 };
    case 'real':
    case 'double precision':
      return { family: 'float', single: bare === 'real', beyond: 'nan' };
    case 'boolean':
      return { family: 'boolean' };
    case 'bytea':
      return { family: 'bytes' };
    case 'date':
    case 'time':
    case 'timestamp':
      return { family: bare, digits: bare === 'date' ? 0 : (first ?? 6), zone, wide: true };
    case 'bit':
    case 'bit varying':
      return { family: 'bits', length: bare === 'bit' ? first : undefined };
    case 'geometry':
    case 'geography':
      return { family: 'geometry', form: 'text' };
    case 'json':
    case 'jsonb':
      return { family: 'json', objection: noNul };
    case 'hstore':
    case 'point':
      return { family: bare, objection: noNul };
    case 'name':
      return atMostBytes(MAX_NAME_BYTES);
    case '"char"':
      return atMostBytes(1);
    default:
      if (/^interval\b/.test(bare)) return intervalType(bare, first);
      return { family: 'text', length: bare.startsWith('character') ? first : undefined, objection: noNul };
  }
}

/** `database` may lead a name of three parts. */
export function postgresSyntax(database: string | undefined): Syntax {
  return {
    quoteName,
    literal: (cell) => (cell === null ? 'null' : quoteText(cellText(cell))),
    tableName(parts) {
      const fits = parts.length < 3 || (parts.length === 3 && parts[0] === database);
      return fits ? { schema: parts.at(-2), name: parts.at(-1) ?? '' } : undefined;
    },
    fold: (name) => name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase()),
    nameProblem(name) {
      if (SYSTEM_COLUMNS.includes(name)) return 'is one that PostgreSQL keeps for itself';
      return Buffer.byteLength(name) > MAX_NAME_BYTES ? `is longer than ${MAX_NAME_BYTES} bytes` : undefined;
    },
    declare,
    columnType,
    textOf: (value, { type }) => (type.family === 'bytes' ? `encode(${value}, 'hex')` : `${value}::text`),
    fromText: (text, type) => (type.family === 'bytes' ? Buffer.from(text, 'hex') : text),
    hexOf: ({ quoted, type }) =>
      `encode(${type.family === 'bytes' ? quoted : `convert_to(${quoted}::text, 'UTF8')`}, 'hex')`,
  };
}
