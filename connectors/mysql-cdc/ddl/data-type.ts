import { charsetNamed } from '../../sql/mysql/charsets.js';
import {
  BLOB_TYPES,
  type ColumnDefinition,
  GEOMETRY_TYPES,
  INTEGER_BYTES,
  TEXT_TYPES,
} from './definition.js';
import { type Phrase, Unreadable } from './phrase.js';
import type { Dialect } from './tokens.js';

export type DataType = Pick<ColumnDefinition, 'type' | 'length' | 'scale' | 'charset' | 'labels'>;

const SYNONYMS = new Map(
  Object.entries({
    tinyint: 'int1,bool,boolean',
    smallint: 'int2',
    mediumint: 'int3,middleint',
    int: 'int4,integer',
    bigint: 'int8,serial',
    decimal: 'dec,numeric,fixed',
    float: 'float4',
    double: 'double precision,float8,real',
    varchar:
      'char varying,character varying,varcharacter,nvarchar,national varchar,nchar varchar,nchar varying,national char varying,national character varying',
    char: 'character,nchar,national char,national character',
    mediumblob: 'long varbinary',
    mediumtext: 'long varchar,long char varying,long character varying,long',
    geomcollection: 'geometrycollection',
    year: 'sql_tsi_year',
  }).flatMap(([type, spellings]) => spellings.split(',').map((spelling) => [spelling, type] as const)),
);

const SPELLINGS = [
  ...SYNONYMS.keys(),
  ...INTEGER_BYTES.keys(),
  ...[...TEXT_TYPES, ...BLOB_TYPES, ...GEOMETRY_TYPES],
  ...'decimal float double bit year date time datetime timestamp char varchar binary varbinary'.split(' '),
  ...'enum set json vector uuid inet4 inet6'.split(' '),
].sort((a, b) => b.length - a.length);

const DEFAULT_LENGTHS = new Map(Object.entries({ bit: 1, char: 1, binary: 1, vector: 2048 }));
const BINARY_TWINS = new Map([
  ['char', 'binary'],
  ['varchar', 'varbinary'],
  ...TEXT_TYPES.map((type, at) => [type, BLOB_TYPES[at] ?? type] as const),
]);
const MAX_FLOAT_BITS = 24;

export function readDataType(phrase: Phrase): DataType {
  const { isMariadb, realAsFloat } = phrase.dialect;
  const spelling = phrase.take(...SPELLINGS);
  if (!spelling) throw new Unreadable(`the type ${phrase.next().text} is not known`);
  const type = spelling === 'real' && realAsFloat ? 'float' : (SYNONYMS.get(spelling) ?? spelling);
  const parts = phrase.group()?.split() ?? [];
  if (type === 'enum' || type === 'set') return { type, labels: parts.map(readLabel) };
  const [length, scale] = parts.map((part) => Math.trunc(Number(part.next().text)));
  if (spelling.startsWith('bool')) return { type, length: 1 };
  if (type === 'json' && isMariadb) return { type: 'longtext', charset: 'utf8mb4' };
  if (type === 'decimal') return { type, length: length || 10, scale: scale ?? 0 };
  if (type === 'float' && scale === undefined)
    return { type: (length ?? 0) > MAX_FLOAT_BITS ? 'double' : type };
  if (/^(time|datetime|timestamp)$/.test(type)) return { type, length: length || undefined };
  const charset = /^n(ational|char|varchar)/.test(spelling) ? 'utf8mb3' : undefined;
  return { type, length: length ?? DEFAULT_LENGTHS.get(type), scale, charset };
}

function readLabel(phrase: Phrase): string {
  const { kind, text } = phrase.next();
  if (kind !== 'text' && kind !== 'hex') throw new Unreadable('a label is not text');
  return (kind === 'hex' ? Buffer.from(text, 'hex').toString() : text).replace(/ +$/, '');
}

/** Reads a CHARACTER SET or COLLATE clause, if one is next. Null means that it names no character set. */
export function readCharset(phrase: Phrase): string | null | undefined {
  const clause = phrase.take('character set', 'char set', 'charset', 'collate');
  if (!clause) return undefined;
  phrase.take('=');
  if (phrase.take('default')) return clause === 'collate' ? null : 'default';
  const charset = charsetNamed(phrase.name().split('_')[0] ?? '');
  if (phrase.dialect.charsetWidth(charset) !== undefined) return charset;
  // MariaDB's newer collations belong to several character sets.
  if (clause === 'collate') return null;
  throw new Unreadable(`the character set ${charset} is not known`);
}

export function holdsText({ type }: DataType): boolean {
  return BINARY_TWINS.has(type) || type === 'enum' || type === 'set';
}

/** Settles what depends on the table's character set: the column's own, and the size of TEXT(n). */
export function inCharset(
  column: ColumnDefinition,
  tableCharset: string,
  dialect: Dialect,
): ColumnDefinition {
  const charset = holdsText(column) ? (column.charset ?? tableCharset) : undefined;
  let { type, length } = column;
  if (length !== undefined && (type === 'text' || type === 'blob')) {
    const bytes = length * (dialect.charsetWidth(charset ?? 'binary') ?? 1);
    if (bytes > 0) type = smallestFor(bytes, type === 'text' ? TEXT_TYPES : BLOB_TYPES);
    length = undefined;
  }
  const twin = charset === 'binary' ? BINARY_TWINS.get(type) : undefined;
  return { ...column, type: twin ?? type, length, charset: twin ? undefined : charset };
}

/** CONVERT TO CHARACTER SET widens a TEXT column so that it holds as many characters as before. */
export function converted(column: ColumnDefinition, charset: string, dialect: Dialect): ColumnDefinition {
  if (column.charset === undefined || column.charset === 'binary') return column;
  const size = TEXT_TYPES.indexOf(column.type) + 1;
  const characters = Math.floor((256 ** size - 1) / (dialect.charsetWidth(column.charset) ?? 1));
  const bytes = Math.max(characters * (dialect.charsetWidth(charset) ?? 1), 256 ** (size - 1));
  const type = size > 0 ? smallestFor(bytes, TEXT_TYPES) : column.type;
  return inCharset({ ...column, type, charset }, charset, dialect);
}

function smallestFor(bytes: number, types: readonly string[]): string {
  return types.find((_, at) => bytes < 256 ** (at + 1) || at === types.length - 1) ?? '';
}
