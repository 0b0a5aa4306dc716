import { Decimal, int64, type Value } from '../data/index.js';
import type { Place } from './place.js';

const BITS = { int8: 8, int16: 16, int32: 32, int64: 64 };

/** Checks that a value is a whole number in the type's range, and gives its canonical form. */
export function integerCheck(type: keyof typeof BITS, place: Place): (value: Value) => number | bigint {
  const bits = BITS[type];
  const limit = 2 ** (bits - 1);
  return (value) => {
    // Adding zero turns -0, which is not an integer, into 0.
    if (typeof value === 'number' && Number.isSafeInteger(value) && value >= -limit && value < limit) {
      return value + 0;
    }
    const whole = toDecimal(value, type, place).withScale(0)?.unscaled;
    if (whole === undefined) return place.fail(`has a fraction, but its schema calls for ${type}.`);
    if (BigInt.asIntN(bits, whole) !== whole) return place.fail(`is outside the range of ${type}.`);
    return int64(whole);
  };
}

/** A number at the scale of its schema, which the base64 form does not carry. */
export function atScale(value: Value, scale: number, place: Place): Decimal {
  return (
    toDecimal(value, 'a decimal', place).withScale(scale) ??
    place.fail(`has more decimal places than its schema's scale of ${scale}.`)
  );
}

function toDecimal(value: Value, wanted: string, place: Place): Decimal {
  if (value instanceof Decimal) return value;
  if (typeof value === 'bigint') return new Decimal(value, 0);
  if (typeof value !== 'number') return place.mismatch(wanted, value);
  if (!Number.isFinite(value)) return place.fail(`is ${value}, but its schema calls for ${wanted}.`);
  return Decimal.parse(String(value));
}

/** The nearest float or double. A number that would become infinite or zero is refused. */
export function nearestFloat(value: Value, type: 'float32' | 'float64', place: Place): number {
  const exact = value instanceof Decimal ? value.unscaled : value;
  if (typeof exact !== 'number' && typeof exact !== 'bigint') return place.mismatch(type, value);
  const double = Number(value instanceof Decimal ? value.toString() : exact);
  const nearest = type === 'float32' ? Math.fround(double) : double;
  if (Object.is(nearest, value) || (Number.isFinite(nearest) && (nearest !== 0 || Number(exact) === 0))) {
    return nearest;
  }
  return place.fail(`is outside the range of ${type}.`);
}

/** Checks that a value can be written as the type, and gives the number to write. */
export function floatCheck(type: 'float32' | 'float64', place: Place): (value: Value) => number {
  return (value) => {
    if (typeof value === 'number' && type === 'float64') return value;
    const nearest = nearestFloat(value, type, place);
    return typeof value === 'number' ? nearest : place.fail(`is an exact number that ${type} would round.`);
  };
}
