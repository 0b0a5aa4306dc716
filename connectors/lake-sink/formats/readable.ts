import {
  floatToText,
  fromVariableScale,
  infinitySign,
  isoDate,
  isoTimestamp,
  isVariableScaleDecimal,
  logicalType,
  type Schema,
  type TimeUnit,
  type Value,
} from '../../../core/sdk/index.js';
import { INFINITE_DAYS, INFINITE_UNITS, PER_DAY } from '../parquet/temporal-types.js';
import { apply, reshape, type Reshaped } from './reshape.js';

/** Makes values mean the same without their schema: dates and times become ISO 8601 text, with every digit. */
export function readable(schema: Schema): (value: Value) => Value {
  const { convert } = reshape(schema, { part: readablePart });
  return (value) => apply(convert, value);
}

function readablePart(schema: Schema): Reshaped | undefined {
  if (isVariableScaleDecimal(schema))
    return { schema, convert: (value) => fromVariableScale(value) ?? value };
  if (schema.type === 'float32')
    return { schema, convert: (value) => (typeof value === 'number' ? Number(floatToText(value)) : value) };
  const print = temporalText(schema);
  return print && { schema, convert: (value) => print(value) ?? value };
}

/** Undefined for a schema that is not a count of time. The result gives undefined for a value that is no such count. */
export function temporalText(schema: Schema): ((value: Value) => string | undefined) | undefined {
  const logical = logicalType(schema);
  switch (logical?.kind) {
    case 'date':
      return (days) => (isCount(days) ? (infinity('days', days) ?? isoDate(Number(days))) : undefined);
    case 'time': {
      const print = isoTimestamp(logical.unit);
      const perDay = PER_DAY[logical.unit];
      return (count) => {
        if (!isCount(count) || count < 0 || count > perDay) return undefined;
        const text = print(count).slice('1970-01-01T'.length, -1);
        return count === perDay ? `24${text.slice(2)}` : text;
      };
    }
    case 'timestamp': {
      const print = isoTimestamp(logical.unit);
      // Debezium's timestamps are readings of a clock in no stated zone; Connect's are instants.
      const end = schema.name?.startsWith('io.debezium.') ? -1 : undefined;
      return (count) =>
        isCount(count) ? (infinity(logical.unit, count) ?? print(count).slice(0, end)) : undefined;
    }
    default:
      return undefined;
  }
}

/** For Debezium's counts that stand for an infinity, and for those that we write for one in Parquet. */
export function infinity(unit: TimeUnit | 'days', count: number | bigint): string | undefined {
  const greatest = unit === 'days' ? INFINITE_DAYS : INFINITE_UNITS;
  const sign = infinitySign(unit, count) ?? (count === greatest ? 1 : count === -greatest ? -1 : undefined);
  return sign && (sign > 0 ? 'infinity' : '-infinity');
}

function isCount(value: Value): value is number | bigint {
  return typeof value === 'bigint' || Number.isSafeInteger(value);
}
