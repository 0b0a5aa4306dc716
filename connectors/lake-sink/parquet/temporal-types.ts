import { infinitySign, int64, type IsoType, parseIso, type TimeUnit } from '../../../core/sdk/index.js';
import type { LeafType } from './leaf-types.js';
import { putInt64 } from './plain-values.js';

const UNITS = { millis: 'MILLIS', micros: 'MICROS', nanos: 'NANOS' } as const;
export const PER_DAY = { millis: 864e5, micros: 864e8, nanos: 864e11 };

/** Parquet has no infinity. DuckDB writes and reads it as the greatest count, and -infinity as its negative. */
export const INFINITE_DAYS = 2 ** 31 - 1;
export const INFINITE_UNITS = 2n ** 63n - 1n;

export const DATE: LeafType = {
  element: { type: 'INT32', converted_type: 'DATE', logical_type: { type: 'DATE' } },
  expects: 'a count of days',
  put(out, value) {
    if (typeof value !== 'number' || (value | 0) !== value) return false;
    const sign = infinitySign('days', value);
    out.int32(sign ? sign * INFINITE_DAYS : value);
    return true;
  },
};

export function time(unit: TimeUnit, isAdjustedToUTC = false): LeafType {
  return {
    element: {
      type: unit === 'millis' ? 'INT32' : 'INT64',
      logical_type: { type: 'TIME', isAdjustedToUTC, unit: UNITS[unit] },
    },
    expects: `a time of day in ${unit}`,
    put(out, value) {
      if (typeof value !== 'number' || !Number.isInteger(value) || value < 0 || value > PER_DAY[unit])
        return false;
      if (unit === 'millis') out.int32(value);
      else out.int64(value);
      return true;
    },
  };
}

export function timestamp(unit: TimeUnit, isAdjustedToUTC: boolean): LeafType {
  return {
    element: {
      type: 'INT64',
      logical_type: { type: 'TIMESTAMP', isAdjustedToUTC, unit: UNITS[unit] },
      converted_type: unit === 'nanos' ? undefined : `TIMESTAMP_${UNITS[unit]}`,
    },
    expects: `a timestamp in ${unit}`,
    put(out, value) {
      const sign = infinitySign(unit, value);
      return putInt64(out, sign ? BigInt(sign) * INFINITE_UNITS : value);
    },
  };
}

/** Debezium's ISO 8601 text, stored as what it means, in microseconds. */
export function isoText({ kind, zoned }: IsoType): LeafType {
  const { element, put } =
    kind === 'date' ? DATE : kind === 'time' ? time('micros', zoned) : timestamp('micros', zoned);
  return {
    element,
    expects: `an ISO 8601 ${kind}${kind === 'date' ? '' : ' of whole microseconds'}`,
    put(out, value) {
      const count = typeof value === 'string' ? countOf(kind, value) : undefined;
      return count !== undefined && put(out, count);
    },
  };
}

function countOf(kind: IsoType['kind'], text: string): number | bigint | undefined {
  if (kind !== 'time' && (text === 'infinity' || text === '-infinity')) {
    const sign = text === 'infinity' ? 1 : -1;
    return kind === 'date' ? sign * INFINITE_DAYS : BigInt(sign) * INFINITE_UNITS;
  }
  const parts = parseIso(kind, text);
  if (!parts || parts.nanosOfDay % 1000 !== 0) return undefined;
  if (kind === 'date') return parts.days;
  const micros = parts.nanosOfDay / 1000 - parts.offsetSeconds * 1e6;
  if (kind === 'time') return parts.offsetSeconds === 0 ? micros : (micros + PER_DAY.micros) % PER_DAY.micros;
  if (Math.abs(parts.days) < 100_000) return parts.days * PER_DAY.micros + micros;
  return int64(BigInt(parts.days) * BigInt(PER_DAY.micros) + BigInt(micros));
}
