import {
  Decimal,
  FatalError,
  floatToText,
  fromVariableScale,
  hasLoneSurrogate,
  int64,
  isVariableScaleDecimal,
  type Schema,
  stringifyJson,
  toBase64,
  toText,
  type Value,
} from '../../../core/sdk/index.js';
import { dateFrom, timeFrom, timestampFrom } from './times.js';
import { decimalOf, fixedLengthOf } from './types.js';

/** Takes a value that is not null. Undefined if the column cannot hold it exactly. */
export type Fit = (value: Value) => Value | undefined;

const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const NUMBER = /^[+-]?(?:\d{1,400}(?:\.\d{0,400})?|\.\d{1,400})(?:e[+-]?\d{1,3})?$/i;

/** Turns a record's values, of the schema `source` if they have one, into those of a primitive column. */
export function scalarFit(type: string, source: Schema | undefined): Fit {
  const fit = plainFit(type, source);
  if (!source || !isVariableScaleDecimal(source)) return fit;
  return (value) => fit(fromVariableScale(value) ?? value);
}

function plainFit(type: string, source: Schema | undefined): Fit {
  switch (type) {
    case 'boolean':
      return (value) => {
        if (typeof value !== 'string') return typeof value === 'boolean' ? value : undefined;
        return /^(?:true|false)$/i.test(value) ? value.length === 4 : undefined;
      };
    case 'int':
      return (value) => {
        const whole = toLong(value);
        return typeof whole === 'number' && (whole | 0) === whole ? whole : undefined;
      };
    case 'long':
      return toLong;
    case 'float':
      return source?.type === 'float32' ? (value) => Math.fround(Number(value)) : toFloat;
    case 'double':
      return toDouble;
    case 'string':
      return (value) => {
        const text = typeof value === 'string' ? value : textOf(value, source);
        return hasLoneSurrogate(text) ? undefined : text;
      };
    case 'uuid':
      return (value) => (typeof value === 'string' && UUID.test(value) ? value.toLowerCase() : undefined);
    case 'binary':
      return toBytes;
    case 'date':
      return dateFrom(source);
    case 'time':
      return timeFrom(source);
    case 'timestamp':
    case 'timestamptz':
      return timestampFrom(source);
    default:
      return sizedFit(type);
  }
}

function sizedFit(type: string): Fit {
  const [decimal, length] = [decimalOf(type), fixedLengthOf(type)];
  if (decimal) {
    const limit = 10n ** BigInt(decimal.precision);
    return (value) => {
      const scaled = toDecimal(value)?.withScale(decimal.scale);
      return scaled && scaled.unscaled < limit && scaled.unscaled > -limit ? scaled : undefined;
    };
  }
  if (length === undefined) throw new FatalError(`Columns of type ${type} are not supported.`);
  return (value) => {
    const bytes = toBytes(value);
    return bytes?.length === length ? bytes : undefined;
  };
}

function toDecimal(value: Value): Decimal | undefined {
  if (value instanceof Decimal) return value;
  if (typeof value === 'object' || typeof value === 'boolean') return undefined;
  const text = String(value);
  return NUMBER.test(text) ? Decimal.parse(text) : undefined;
}

function toLong(value: Value): number | bigint | undefined {
  if (typeof value === 'number' && Number.isSafeInteger(value)) return value + 0;
  const whole = toDecimal(value)?.withScale(0)?.unscaled;
  return whole !== undefined && BigInt.asIntN(64, whole) === whole ? int64(whole) : undefined;
}

/** A double stands for its shortest decimal form. */
function toDouble(value: Value): number | undefined {
  if (typeof value === 'number') return value;
  if (value === 'NaN' || value === 'Infinity' || value === '-Infinity') return Number(value);
  const exact = toDecimal(value);
  if (!exact) return undefined;
  const rounded = Number(exact.toString());
  return toDecimal(rounded)?.withScale(exact.scale)?.unscaled === exact.unscaled ? rounded : undefined;
}

function toFloat(value: Value): number | undefined {
  const double = toDouble(value);
  if (double === undefined) return undefined;
  const float = Math.fround(double);
  return Object.is(float, double) || Number(floatToText(float)) === double ? float : undefined;
}

/** A copy, since a view would keep its whole fetch in memory while the row waits. */
function toBytes(value: Value): Buffer | undefined {
  if (value instanceof Uint8Array) return Buffer.from(value);
  if (typeof value !== 'string') return undefined;
  const bytes = Buffer.from(value, 'base64');
  return bytes.toString('base64').replaceAll('=', '') === value.replace(/={1,2}$/, '') ? bytes : undefined;
}

function textOf(value: Value, source: Schema | undefined): string {
  if (value instanceof Uint8Array) return toBase64(value);
  return typeof value === 'number' && source ? toText(source, value) : stringifyJson(value);
}
