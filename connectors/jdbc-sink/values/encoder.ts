import { Decimal, fromVariableScale, type Value } from '../../../core/sdk/index.js';
import type { WallClock } from '../../sql/wall-clock.js';
import { type Cell, type ColumnType, holdsNumbers, holdsTimes, type TemporalType } from './column-type.js';
import { geometryCell } from './geometry.js';
import type { Meaning } from './meaning.js';
import { fromCount, fromDays, type Moment, momentReader, parseMoment } from './moment.js';
import { numberEncoder } from './numbers.js';
import { arrayItem, textEncoder } from './texts.js';
import { clockText, momentText, momentWriter } from './times.js';
import { type OnLoss, Unfit } from './unfit.js';

/** Takes any value but null. Throws Unfit. */
export type Encoder = (value: Value) => Cell;

/** From 1970 to the end of 9999. A date written as 20240131 is past it. */
const MAX_DAYS = 2_932_896;

/** How values of one meaning, or with no schema, go into one type of column. */
export function encoderFor(
  meaning: Meaning | undefined,
  type: ColumnType,
  clock: WallClock,
  onLoss: OnLoss,
): Encoder {
  const readMoment = momentReader(meaning);
  if (holdsTimes(type)) {
    const write = momentWriter(type, clock, onLoss);
    if (readMoment) return (value) => write(readMoment(value));
    if (meaning?.kind === 'duration' && type.family === 'time')
      return (value) => write(fromCount('time', countOf(value), 'micros', undefined));
    if (type.otherwise) return encoderFor(meaning, type.otherwise, clock, onLoss);
    return (value) => write(guessMoment(value, type));
  }
  if (type.family === 'array') {
    const item = encoderFor(
      meaning?.kind === 'array' ? meaning.items : undefined,
      type.element,
      clock,
      onLoss,
    );
    return arrayEncoder(item, type.element, textEncoder({ family: 'text' }, onLoss));
  }

  const encode = plainEncoder(type, onLoss);
  // A column of numbers takes a time's own count, as it does from upstream's sink.
  if (readMoment && !holdsNumbers(type) && type.family !== 'json')
    return (value) => encode(typeof value === 'string' ? value : momentText(readMoment(value)));
  if (meaning?.kind === 'decimal') return (value) => encode(fromVariableScale(value) ?? value);
  if (meaning?.kind === 'bits' && (type.family === 'bits' || holdsNumbers(type)))
    return (value) => encode(value instanceof Uint8Array ? littleEndian(value) : value);
  if (meaning?.kind !== 'duration' || type.family !== 'interval') return encode;
  return (value) => {
    const count = BigInt(countOf(value));
    const size = count < 0n ? -count : count;
    return (count < 0n ? '-' : '') + clockText(Number(size / 1_000_000n), Number(size % 1_000_000n) * 1000);
  };
}

function plainEncoder(
  type: Exclude<ColumnType, TemporalType | { family: 'array' }>,
  onLoss: OnLoss,
): Encoder {
  if (holdsNumbers(type)) return numberEncoder(type, onLoss);
  const text = textEncoder({ family: 'text' }, onLoss);
  switch (type.family) {
    case 'boolean':
      return (value) => (typeof value === 'boolean' ? (value ? 't' : 'f') : booleanText(text(value)));
    case 'bytes':
      return (value) => {
        const bytes = value instanceof Uint8Array ? Buffer.from(value) : Buffer.from(text(value));
        if (bytes.length < (type.length ?? 0)) onLoss('pads bytes with zeros');
        return bytes;
      };
    case 'bits':
      return (value) => {
        if (typeof value === 'string' && /^[01]*$/.test(value)) return value;
        const bits = BigInt(typeof value === 'boolean' ? value : countOf(value));
        return bits.toString(2).padStart(type.length ?? 0, '0');
      };
    case 'geometry':
      return (value) => geometryCell(typeof value === 'string' ? text(value) : value, type.form);
    case 'any':
      return (value) => naturalCell(value) ?? text(value);
    default:
      return textEncoder(type, onLoss);
  }
}

function booleanText(text: string): string {
  if (/^(t|f|true|false|y|n|yes|no|on|off|0|1)$/i.test(text)) return text;
  throw new Unfit('the value is neither true nor false');
}

/** For a SQLite column with no affinity. Undefined for what is best kept as text. */
function naturalCell(value: Value): Cell | undefined {
  if (value instanceof Uint8Array) return Buffer.from(value);
  if (typeof value === 'boolean') return BigInt(value);
  if (typeof value === 'bigint') return BigInt.asIntN(64, value) === value ? value : undefined;
  if (typeof value !== 'number' || Number.isNaN(value)) return undefined;
  return Number.isSafeInteger(value) ? BigInt(value) : value;
}

function arrayEncoder(item: Encoder, element: ColumnType, text: Encoder): Encoder {
  const nested = (value: Value): string => {
    if (Array.isArray(value) && element.family !== 'json') return `{${value.map(nested).join(',')}}`;
    return arrayItem(value === null ? null : item(value));
  };
  return (value) => {
    if (Array.isArray(value)) return `{${value.map(nested).join(',')}}`;
    if (typeof value === 'string' && !value.includes('\0')) return text(value);
    throw new Unfit('the value is not an array');
  };
}

/** For a value whose schema, if it has one, does not say that it is a date or time. */
function guessMoment(value: Value, { family }: TemporalType): Moment {
  if (
    typeof value === 'number' &&
    family === 'date' &&
    Number.isInteger(value) &&
    Math.abs(value) <= MAX_DAYS
  )
    return fromDays(value);
  if (typeof value === 'number' || typeof value === 'bigint' || value instanceof Decimal)
    throw new Unfit(
      'a bare number does not say what it counts, so convert it with the TimestampConverter transform',
    );
  const moment = typeof value === 'string' ? parseMoment(value) : undefined;
  if (!moment) throw new Unfit('the value is not a date or time in the form of ISO 8601');
  return moment;
}

function countOf(value: Value): number | bigint {
  if (typeof value === 'bigint' || (typeof value === 'number' && Number.isInteger(value))) return value;
  throw new Unfit('the value is not a whole number');
}

function littleEndian(bytes: Uint8Array): bigint {
  return BigInt(`0x0${Buffer.from(bytes).reverse().toString('hex')}`);
}
