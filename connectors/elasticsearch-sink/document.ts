import {
  Decimal,
  fromVariableScale,
  getField,
  infinitySign,
  isoDate,
  isoTimestamp,
  isStruct,
  isVariableScaleDecimal,
  logicalType,
  DAY_MS,
  stringifyJson,
  type MapSchema,
  type Schema,
  type StructSchema,
  type TimeUnit,
  type Value,
} from '../../core/sdk/index.js';
import { jsonText } from './json-text.js';
import { fieldMapping, isCompact } from './mapping.js';
import { textAt } from './reply.js';

export type Encoder = (value: Value) => string;

export interface DocumentStyle {
  /** How a map that is not an object is written: `{"key":…,"value":…}` or `[key,value]`. */
  readonly entries: 'objects' | 'pairs';
  readonly compactMaps: boolean;
  /** To merge an upsert, or run a pipeline, the server reads numbers as doubles, but it leaves a string's digits alone. */
  readonly quoteLongDecimals: boolean;
}

const DOUBLE_DIGITS_LIMIT = 10n ** 15n;
const NUMERIC_TYPE = /^(?:long|integer|double|float)$/;

/** Makes the writer of `_source` for one schema. `mapping` is what the index holds for the same place. */
export function documentEncoder(
  schema: Schema | null,
  mapping: Value | undefined,
  style: DocumentStyle,
): Encoder {
  const plain: Encoder = style.quoteLongDecimals ? (value) => jsonText(quoted(value)) : jsonText;
  if (schema === null) return plain;
  const logical = logicalType(schema);
  if (logical?.kind === 'date') return instantEncoder('days', mapping);
  if (logical?.kind === 'timestamp') return instantEncoder(logical.unit, mapping);
  if (isVariableScaleDecimal(schema)) return (value) => plain(fromVariableScale(value) ?? value);

  switch (schema.type) {
    case 'float32':
    case 'float64':
      return floatToJson;
    case 'array': {
      const item = documentEncoder(schema.items, mapping, style);
      return (value) => (Array.isArray(value) ? `[${value.map(item).join(',')}]` : plain(value));
    }
    case 'map':
      return mapEncoder(schema, mapping, style);
    case 'struct':
      return structEncoder(schema, mapping, style);
    default:
      return plain;
  }
}

function structEncoder(schema: StructSchema, mapping: Value | undefined, style: DocumentStyle): Encoder {
  const fields = schema.fields.map(({ name, schema: inner }) => ({
    name,
    inherited: name in Object.prototype,
    first: `${JSON.stringify(name)}:`,
    later: `,${JSON.stringify(name)}:`,
    encode: documentEncoder(inner, fieldMapping(mapping, name), style),
  }));
  return (value) => {
    if (!isStruct(value)) return stringifyJson(value);
    let json = '{';
    for (const { name, inherited, first, later, encode } of fields) {
      const member = inherited ? getField(value, name) : value[name];
      if (member !== undefined) json += (json.length === 1 ? first : later) + encode(member);
    }
    return `${json}}`;
  };
}

function mapEncoder(schema: MapSchema, mapping: Value | undefined, style: DocumentStyle): Encoder {
  const compact = isCompact(schema, style.compactMaps);
  const key = documentEncoder(schema.keys, fieldMapping(mapping, 'key'), style);
  const item = documentEncoder(schema.values, compact ? undefined : fieldMapping(mapping, 'value'), style);
  const entry = ([k, v]: [Value, Value]): string => {
    if (compact) return `${key(k)}:${item(v)}`;
    return style.entries === 'pairs' ? `[${key(k)},${item(v)}]` : `{"key":${key(k)},"value":${item(v)}}`;
  };
  return (value) => {
    if (!(value instanceof Map || isStruct(value))) return stringifyJson(value);
    const entries = (value instanceof Map ? [...value] : Object.entries(value)).map(entry).join(',');
    return compact ? `{${entries}}` : `[${entries}]`;
  };
}

/**
 * ISO text, since a date field reads a number such as -86400000 as a year, and a field with no mapping yet
 * does not take a number for a date at all. Numbers are for a field that is mapped to take nothing else.
 */
export function isoSuits(unit: TimeUnit | 'days', mapping: Value | undefined): boolean {
  const format = textAt(mapping, 'format');
  const takesOnlyMillis = format.includes('epoch_millis') && !format.includes('date_optional_time');
  return !isNumeric(mapping) && !(takesOnlyMillis && (unit === 'millis' || unit === 'days'));
}

function isNumeric(mapping: Value | undefined): boolean {
  return NUMERIC_TYPE.test(textAt(mapping, 'type'));
}

function instantEncoder(unit: TimeUnit | 'days', mapping: Value | undefined): Encoder {
  if (!isoSuits(unit, mapping)) {
    if (unit !== 'days' || isNumeric(mapping)) return stringifyJson;
    return (days) => stringifyJson(typeof days === 'number' ? days * DAY_MS : days);
  }
  const iso = unit === 'days' ? dateText : isoTimestamp(unit);
  return (value) =>
    typeof value === 'number' || typeof value === 'bigint' ? `"${iso(value)}"` : stringifyJson(value);
}

/** Debezium's count for `infinity` would sort before every date, so the last day that a count can name stands in. */
function dateText(days: number | bigint): string {
  return isoDate(infinitySign('days', days) === 1 ? 2 ** 31 - 1 : Number(days));
}

/** With a point, so that a server left to guess does not map the field as an integer. */
function floatToJson(value: Value): string {
  const json = stringifyJson(value);
  return Number.isInteger(value) && !/[.e]/.test(json) ? `${json}.0` : json;
}

function quoted(value: Value): Value {
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return value;
  if (value instanceof Decimal) {
    const fits = -DOUBLE_DIGITS_LIMIT < value.unscaled && value.unscaled < DOUBLE_DIGITS_LIMIT;
    return fits && Math.abs(value.scale) < 100 ? value : value.toString();
  }
  if (Array.isArray(value)) return value.map(quoted);
  if (value instanceof Map) return new Map([...value].map(([key, item]) => [key, quoted(item)]));
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, quoted(item)]));
}
