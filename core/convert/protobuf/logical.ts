import {
  DATE_SCHEMA,
  DAY_MS,
  Decimal,
  decimalSchema,
  int64,
  MAX_DECIMAL_DIGITS,
  TIME_SCHEMA,
  TIMESTAMP_SCHEMA,
  type Logger,
  type Schema,
  type Struct,
  type Value,
} from '../../sdk/index.js';
import { malformed } from '../binary/reader.js';
import { atScale, integerCheck } from '../exact-numbers.js';
import type { Place } from '../place.js';
import type { MessageField } from './messages.js';
import { DATE, DECIMAL, TIME, TIMESTAMP } from './well-known.js';

/** A Connect logical type that travels as a message of a few numbers. */
export interface LogicalMessage {
  readonly schema: Schema;
  toParts(value: Value, own: { readonly scale?: number }, place: Place): Struct;
  fromParts(parts: Struct, place: Place, log: Logger): Value;
}

export function logicalMessageOf({
  type,
  params,
}: Pick<MessageField, 'type' | 'params'>): LogicalMessage | undefined {
  if (type.kind !== 'message') return undefined;
  if (type.fullName !== DECIMAL) return TEMPORAL.get(type.fullName);
  const [scale = 0, precision] = ['scale', 'precision'].map((key) => {
    const text = params?.get(key) ?? '';
    return /^-?\d{1,5}$/.test(text) ? Number(text) : undefined;
  });
  return decimal(scale, precision);
}

function decimal(scale: number, precision: number | undefined): LogicalMessage {
  return {
    schema: decimalSchema(scale, precision),
    toParts(value, own, place) {
      const exact = atScale(value, own.scale ?? scale, place);
      return { value: exact.toBytes(), precision: exact.precision, scale: exact.scale };
    },
    fromParts({ value, scale: own }, place) {
      if (
        !(value instanceof Uint8Array) ||
        value.length > MAX_DECIMAL_DIGITS / 2 ||
        Math.abs(Number(own)) > MAX_DECIMAL_DIGITS
      )
        return malformed('has a decimal with too many digits');
      const exact = value.length === 0 ? new Decimal(0n, 0) : Decimal.fromBytes(value, Number(own));
      return (
        exact.withScale(scale) ??
        place.fail(
          `has more decimal places than its scale of ${scale}. Give the field a "scale" in confluent.field_meta.`,
        )
      );
    },
  };
}

function wholeMillis(nanos: Value | undefined, place: Place, log: Logger): number {
  const count = Number(nanos);
  if (count < 0 || count >= 1e9) malformed('has a time with its nanoseconds out of range');
  if (count % 1e6 !== 0) {
    log.warnOnce(
      place.setting(`nanos ${place.path}`),
      `${place.subject} has digits below a millisecond, which Connect's times cannot hold and which are dropped. ` +
        'To keep them, write the field as an int64.',
    );
  }
  return Math.floor(count / 1e6);
}

const TEMPORAL = new Map<string, LogicalMessage>([
  [
    DATE,
    {
      schema: DATE_SCHEMA,
      toParts(value, _own, place) {
        const date = new Date(Number(integerCheck('int32', place)(value)) * DAY_MS);
        const year = date.getUTCFullYear();
        if (!(year >= 1 && year <= 9999))
          place.fail(`is outside the years 1 to 9999, which are all that ${DATE} holds.`);
        return { year, month: date.getUTCMonth() + 1, day: date.getUTCDate() };
      },
      fromParts({ year, month, day }) {
        const date = new Date(0);
        date.setUTCFullYear(Number(year), Number(month) - 1, Number(day));
        const isWhole = year !== 0 && date.getUTCMonth() + 1 === month && date.getUTCDate() === day;
        return isWhole ? date.getTime() / DAY_MS : malformed('has a date that is partial or does not exist');
      },
    },
  ],
  [
    TIME,
    {
      schema: TIME_SCHEMA,
      toParts(value, _own, place) {
        const ms = Number(integerCheck('int32', place)(value));
        if (ms < 0 || ms > DAY_MS) place.fail(`is not within a day, which is all that ${TIME} holds.`);
        const seconds = Math.floor(ms / 1000);
        const minutes = Math.floor(seconds / 60);
        return {
          hours: Math.floor(minutes / 60),
          minutes: minutes % 60,
          seconds: seconds % 60,
          nanos: (ms % 1000) * 1e6,
        };
      },
      fromParts({ hours, minutes, seconds, nanos }, place, log) {
        const ms =
          ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000 +
          wholeMillis(nanos, place, log);
        return ms >= 0 && ms <= DAY_MS ? ms : malformed('has a time that is not within a day');
      },
    },
  ],
  [
    TIMESTAMP,
    {
      schema: TIMESTAMP_SCHEMA,
      toParts(value, _own, place) {
        const ms = BigInt(integerCheck('int64', place)(value));
        const fraction = ((ms % 1000n) + 1000n) % 1000n;
        return { seconds: int64((ms - fraction) / 1000n), nanos: Number(fraction) * 1e6 };
      },
      fromParts({ seconds, nanos }, place, log) {
        const whole = typeof seconds === 'bigint' ? seconds : BigInt(Number(seconds));
        const ms = whole * 1000n + BigInt(wholeMillis(nanos, place, log));
        return BigInt.asIntN(64, ms) === ms ? int64(ms) : malformed('has a timestamp out of range');
      },
    },
  ],
]);
