import { Decimal, isStruct, type Value } from '../../../core/sdk/index.js';
import { quoteName, quoteText } from '../../sql/mysql/quote.js';
import type { Syntax } from '../database.js';
import {
  type Cell,
  type ColumnType,
  holdsNumbers,
  modifiersOf,
  type Objection,
} from '../values/column-type.js';
import type { Meaning, PlainKind } from '../values/meaning.js';
import { jsonOr } from '../values/texts.js';

const MAX_NAME = 64;
const [MAX_PRECISION, MAX_SCALE] = [65, 30];
/** InnoDB's 3,072 bytes for a key, at four a character, with room for a few numbers. */
const KEY_CHARACTERS = 750;
const TEXT = 'longtext character set utf8mb4';

const DECLARED: Readonly<Record<PlainKind | 'array', string>> = {
  ...{ int8: 'tinyint', int16: 'smallint', int32: 'int', int64: 'bigint', year: 'year', duration: 'bigint' },
  ...{ float32: 'float', float64: 'double', boolean: 'tinyint(1)', bytes: 'longblob', uuid: 'char(36)' },
  ...{ string: TEXT, xml: TEXT, ltree: TEXT, interval: TEXT, json: 'json', array: 'json' },
  ...{ date: 'date', zonedTime: 'time(6)', zonedTimestamp: 'datetime(6)' },
  ...{ point: 'point', geometry: 'geometry', geography: 'geometry' },
};

function declare(meaning: Meaning): string {
  switch (meaning.kind) {
    case 'decimal': {
      const { scale = MAX_SCALE, precision = 0 } = meaning;
      const fits = scale <= MAX_SCALE && precision - Math.min(scale, 0) <= MAX_PRECISION;
      return fits ? `decimal(${MAX_PRECISION},${Math.max(scale, 0)})` : TEXT;
    }
    case 'time':
    case 'timestamp':
      return `${meaning.kind === 'time' ? 'time' : 'datetime'}(${meaning.unit === 'millis' ? 3 : 6})`;
    case 'bits':
      return meaning.length <= 64 ? `bit(${meaning.length})` : 'longblob';
    default:
      return DECLARED[meaning.kind];
  }
}

/** MySQL's JSON, unlike MariaDB's, holds a number as a 64-bit integer or a double. */
const roundedInJson: Objection = (text) => {
  const rounds = (value: Value): boolean => {
    if (typeof value === 'bigint') return value < -(2n ** 63n) || value >= 2n ** 64n;
    if (Array.isArray(value)) return value.some(rounds);
    return isStruct(value) ? Object.values(value).some(rounds) : value instanceof Decimal;
  };
  return /\d[\d.]{15}/.test(text) && rounds(jsonOr(text))
    ? 'MySQL would round a number in the JSON, as it does not in a text column'
    : undefined;
};

function columnType(typeName: string): ColumnType {
  const [first, second] = modifiersOf(typeName);
  const [name = ''] = /^\w+/.exec(typeName) ?? [];
  if (/^((tiny|small|medium|big)?int|bit)$/.test(name)) return { family: 'integer' };
  if (/blob$|binary$/.test(name)) return { family: 'bytes', length: name === 'binary' ? first : undefined };
  if (/^geom|point$|linestring$|polygon$/.test(name)) return { family: 'geometry', form: 'internal' };
  switch (name) {
    case 'decimal':
      return { family: 'decimal', scale: second ?? 0 };
    case 'float':
    case 'double':
      return { family: 'float', single: name === 'float', scale: second };
    case 'year':
      return {
        family: 'integer',
        objection: (text) => (/^[1-9]\d?$/.test(text) ? 'MySQL would add a century to the year' : undefined),
      };
    case 'date':
    case 'time':
      return { family: name, digits: first ?? 0 };
    case 'datetime':
    case 'timestamp':
      return { family: 'timestamp', digits: first ?? 0, zone: name === 'timestamp' ? 'utc' : undefined };
    case 'json':
      return { family: 'json', objection: roundedInJson };
    case 'enum':
    case 'set': {
      // Digits that are no label would be taken for the position of one.
      const isPosition = (text: string): boolean =>
        /^\s*\+?\d+\s*$/.test(text) && !typeName.includes(`'${text}'`);
      return { family: 'text', objection: (text) => (isPosition(text) ? 'it has no such label' : undefined) };
    }
    default:
      return { family: 'text', length: first };
  }
}

/** Reads the same under every sql_mode. A number has no quotes, or it would be compared as a double. */
function literal(cell: Cell, type: ColumnType): string {
  if (cell === null) return 'null';
  if (typeof cell === 'object') return `x'${cell.toString('hex')}'`;
  if (typeof cell !== 'string' || (holdsNumbers(type) && /^-?[\d.]+$/.test(cell))) return String(cell);
  return cell.includes('\\') || cell.includes('\0') ? quoteText(cell) : `'${cell.replaceAll("'", "''")}'`;
}

function isBinary({ family }: ColumnType): boolean {
  return family === 'bytes' || family === 'geometry';
}

/** `exactCollation` tells apart text that differs in case, accents or trailing spaces, as a key must. */
export function mysqlSyntax(exactCollation: string): Syntax {
  return {
    quoteName,
    literal,
    tableName: (parts) => (parts.length < 3 ? { schema: parts.at(-2), name: parts.at(-1) ?? '' } : undefined),
    fold: (name) => name,
    nameProblem(name) {
      if (name.length > MAX_NAME) return `is longer than ${MAX_NAME} characters`;
      return /\s$|[\u{10000}-\u{10ffff}]/u.test(name)
        ? 'ends in a space or has a character that MySQL refuses'
        : undefined;
    },
    declare(meaning, sharers) {
      const type = declare(meaning);
      if (sharers === 0 || !/^(long|json)/.test(type)) return type;
      const length = Math.min(255, Math.floor(KEY_CHARACTERS / sharers));
      return type === 'longblob'
        ? `varbinary(${4 * length})`
        : `varchar(${length}) character set utf8mb4 collate ${exactCollation}`;
    },
    columnType,
    textOf(value, { type, typeName }) {
      if (isBinary(type)) return `hex(${value})`;
      // A FLOAT prints only six digits, and a BIT prints as bytes.
      if (type.family === 'float') return `${value} + 0e0`;
      return typeName.startsWith('bit') ? `${value} + 0` : `convert(${value} using utf8mb4)`;
    },
    fromText: (text, type) => (isBinary(type) ? Buffer.from(text, 'hex') : text),
    hexOf: ({ quoted, type }) =>
      `hex(${type.family === 'bytes' ? quoted : `convert(${quoted} using utf8mb4)`})`,
  };
}
