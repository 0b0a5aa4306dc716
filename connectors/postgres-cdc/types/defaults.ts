import { BadRecordError, Decimal, isStruct, type Value } from '../../../core/sdk/index.js';
import { numericBounds } from '../../sql/postgres/numeric-types.js';
import type { PostgresType } from './catalog.js';
import type { Codec } from './codec.js';

const ANY = /^/;
const INTEGER = /^-?\d+$/;
const FLOAT = /^(-?[\d.]+(e[-+]?\d+)?|NaN|-?Infinity)$/;
const DATE = String.raw`\d+-\d\d-\d\d`;
const TIME = String.raw`\d\d:\d\d:\d\d[.\d]*`;
const moment = (form: string): RegExp => new RegExp(`^(${form}( BC)?|-?infinity)$`);

/**
 * The types whose default Debezium puts in the schema, each with the text that its codec reads.
 * A constant keeps the type that it was written in, which may not be the column's.
 */
const FORMS = new Map<string, RegExp>([
  ...['text', 'varchar', 'bpchar', 'json', 'jsonb', 'xml', 'uuid', 'interval', 'bit', 'varbit', 'bool'].map(
    (name) => [name, ANY] as const,
  ),
  ...['int2', 'int4', 'int8'].map((name) => [name, INTEGER] as const),
  ['float4', FLOAT],
  ['float8', FLOAT],
  ['numeric', /^-?[\d.]+$/],
  ['date', moment(DATE)],
  ['time', moment(TIME)],
  ['timestamp', moment(`${DATE} ${TIME}`)],
  ['timestamptz', moment(String.raw`${DATE} ${TIME}\+00`)],
]);

/** What Debezium gives as the default of a column whose default is computed, where that is not the type's zero. */
const COMPUTED = new Map([
  ['json', '{}'],
  ['jsonb', '{}'],
  ['uuid', '00000000-0000-0000-0000-000000000000'],
]);

const CALL = /^\(?[\w.]+\(.*\)|^(CURRENT_(TIMESTAMP|TIME|DATE)|LOCALTIME(STAMP)?)$/is;
const CONSTANT = /^'((?:[^']|'')*)'::[^']+$|^(-?[\d.]+|true|false)$/s;

/** The default for a field's schema, from the expression as the server prints it. Undefined for none. */
export function defaultOf(sql: string | undefined, type: PostgresType, codec: Codec): Value | undefined {
  const form = type.labels ? ANY : FORMS.get(type.declaredName);
  if (sql === undefined || !form) return undefined;
  const text = CALL.test(sql) ? computedText(type, codec) : constantText(sql, type);
  if (text === undefined || !form.test(text)) return undefined;
  try {
    const value = codec.convert(text);
    return isStruct(value) ? undefined : value;
  } catch (error) {
    if (error instanceof BadRecordError) return undefined;
    throw error;
  }
}

function computedText({ name, labels }: PostgresType, codec: Codec): string | undefined {
  return labels ? undefined : (COMPUTED.get(name) ?? codec.zero);
}

function constantText(sql: string, { name, modifier }: PostgresType): string | undefined {
  const [, quoted, bare] = CONSTANT.exec(sql) ?? [];
  const text = quoted?.replaceAll("''", "'") ?? bare;
  if (name === 'bool') return text?.charAt(0);
  const scale = name === 'numeric' ? numericBounds(modifier)?.scale : undefined;
  return scale !== undefined && text && /^-?[\d.]+$/.test(text)
    ? Decimal.parse(text).withScale(scale)?.toString()
    : text;
}
