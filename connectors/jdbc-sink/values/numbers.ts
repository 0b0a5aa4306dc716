import { Decimal, type Value } from '../../../core/sdk/index.js';
import type { Cell, NumberType } from './column-type.js';
import { type OnLoss, Unfit } from './unfit.js';

/** Every decimal of this many digits comes back from a 32-bit float, and most of one more. */
const SINGLE_DIGITS = 7;
const NOT_FINITE = /^(NaN|[+-]?Infinity)$/;

export function numberEncoder(type: NumberType, onLoss: OnLoss): (value: Value) => Cell {
  const encode = type.family === 'float' ? floatEncoder(type, onLoss) : exactEncoder(type, onLoss);
  return (value) => {
    const number = toNumber(value);
    if (typeof number !== 'number' || Number.isFinite(number)) return encode(number);
    if (type.beyond === 'nan' || (type.beyond && !Number.isNaN(number))) return number;
    throw new Unfit(`it has no ${number}`);
  };
}

function toNumber(value: Value): number | Decimal {
  if (typeof value === 'number' || value instanceof Decimal) return value;
  if (typeof value === 'boolean') return Number(value);
  if (typeof value === 'bigint') return new Decimal(value, 0);
  if (typeof value !== 'string') throw new Unfit('the value is not a number');
  try {
    return NOT_FINITE.test(value) ? Number(value) : Decimal.parse(value);
  } catch {
    throw new Unfit('the text is not a number');
  }
}

/** A double stands for its shortest decimal form. */
function toDecimal(number: number | Decimal): Decimal {
  return typeof number === 'number' ? Decimal.parse(String(number)) : number;
}

function toDouble(decimal: Decimal): number | undefined {
  const double = Number(decimal.toString());
  const isSame =
    Number.isFinite(double) && toDecimal(double).withScale(decimal.scale)?.unscaled === decimal.unscaled;
  return isSame ? double : undefined;
}

function exactEncoder(type: NumberType, onLoss: OnLoss): (number: number | Decimal) => Cell {
  const { family, scale = Infinity, binary, objection } = type;
  const isPlain = !objection && scale >= 0;
  return (number) => {
    if (isPlain && typeof number === 'number' && Number.isSafeInteger(number))
      return binary ? BigInt(number) : number || 0;
    const decimal = family === 'integer' ? toDecimal(number).withScale(0) : toDecimal(number);
    if (!decimal) throw new Unfit('the number has a fraction');
    if (binary) return toBinary(decimal);
    if (decimal.scale > scale && !decimal.withScale(scale)) onLoss('rounds numbers');
    const text = decimal.toString();
    const reason = objection?.(text);
    if (reason) throw new Unfit(reason);
    return text;
  };
}

function toBinary(decimal: Decimal): Cell {
  const whole = decimal.withScale(0)?.unscaled;
  if (whole !== undefined && BigInt.asIntN(64, whole) === whole) return whole;
  const double = toDouble(decimal);
  if (double === undefined)
    throw new Unfit('SQLite would round the number to a float, as it does not in a TEXT column');
  return double;
}

function floatEncoder({ single, scale }: NumberType, onLoss: OnLoss): (number: number | Decimal) => Cell {
  return (number) => {
    const double = typeof number === 'number' ? number : Number(number.toString());
    const stored = single ? Math.fround(double) : double;
    if (!Number.isFinite(stored)) throw new Unfit('the number is too large');
    const isExact =
      (typeof number === 'number' || toDouble(number) !== undefined) &&
      (stored === double || Number(stored.toPrecision(SINGLE_DIGITS)) === double) &&
      (scale === undefined || toDecimal(double).withScale(scale) !== undefined);
    if (!isExact) onLoss('rounds numbers');
    return double;
  };
}
