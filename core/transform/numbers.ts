import { BadRecordError, Decimal, int64, type Value } from '../sdk/index.js';

export type Numeric = number | bigint | Decimal;

const BITS = { int8: 8, int16: 16, int32: 32, int64: 64 };

export type IntegerType = keyof typeof BITS;

export function isNumeric(value: Value): value is Numeric {
  return typeof value === 'number' || typeof value === 'bigint' || value instanceof Decimal;
}

/** Without its fraction. */
export function wholePart(value: Numeric): number | bigint {
  if (typeof value === 'bigint') return value;
  if (value instanceof Decimal) {
    const factor = 10n ** BigInt(Math.abs(value.scale));
    return int64(value.scale > 0 ? value.unscaled / factor : value.unscaled * factor);
  }
  if (!Number.isFinite(value)) throw new BadRecordError(`${value} has no whole number.`);
  // Adding zero turns -0 into 0.
  return Math.abs(value) <= Number.MAX_SAFE_INTEGER ? Math.trunc(value) + 0 : BigInt(value);
}

/** Drops a fraction, as Java does, but never wraps. */
export function toInteger(value: Numeric, type: IntegerType): number | bigint {
  const whole = wholePart(value);
  const limit = 2 ** (BITS[type] - 1);
  if (whole < -limit || whole >= limit)
    throw new BadRecordError(`the number does not fit ${type}. Choose a wider type.`);
  return whole;
}

/** Rounds, as Java does, but never overflows. */
export function toFloat(value: Numeric, type: 'float32' | 'float64'): number {
  const double = Number(value instanceof Decimal ? `${value.unscaled}e${-value.scale}` : value);
  const float = type === 'float32' ? Math.fround(double) : double;
  if (!Number.isFinite(float) && (typeof value !== 'number' || Number.isFinite(value))) {
    throw new BadRecordError(`the number does not fit ${type}. Choose a wider type.`);
  }
  return float;
}

export function parseDecimal(text: string): Decimal | undefined {
  try {
    return Decimal.parse(text);
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}
