import { Decimal } from './decimal.js';

/** Java's `Double.toString`: `1.0`, `1.0E7`, `-0.0`, `NaN`. */
export function doubleToText(value: number): string {
  const size = Math.abs(value);
  if (size >= 1e-3 && size < 1e7) return Number.isInteger(value) ? `${value}.0` : String(value);
  if (size === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  if (!Number.isFinite(value)) return String(value);
  const shortest = value.toExponential();
  return (shortest.includes('.') ? shortest : value.toExponential(1)).replace(/e\+?/, 'E');
}

/** Java's `Float.toString`. A number that no float holds exactly keeps all its digits. */
export function floatToText(value: number): string {
  if (value !== 0 && Math.fround(value) === value) {
    for (let digits = 2; digits <= 9; digits++) {
      const short = Number(value.toPrecision(digits));
      if (Math.fround(short) === value) return doubleToText(evenOfTie(value, digits) ?? short);
    }
  }
  return doubleToText(value);
}

/** Halfway between two numbers of `digits` digits, Java takes the even one, and JavaScript the larger. */
function evenOfTie(float: number, digits: number): number | undefined {
  const longer = float.toExponential(digits);
  if (!/[02468]5e/.test(longer) || Number(longer) !== float) return undefined;
  const even = Number(longer.replace('5e', 'e'));
  return Math.fround(even) === float ? even : undefined;
}

/** Java's `BigDecimal.toString`, which shows a negative scale, or a very small number, with an exponent. */
export function decimalToText(decimal: Decimal): string {
  if (decimal.scale >= 0 && decimal.scale <= 6) return decimal.toString();
  const { precision } = decimal;
  const exponent = precision - 1 - decimal.scale;
  if (decimal.scale > 0 && exponent >= -6) return decimal.toString();
  return `${new Decimal(decimal.unscaled, precision - 1).toString()}E${exponent > 0 ? '+' : ''}${exponent}`;
}
