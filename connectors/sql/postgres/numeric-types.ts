import { BadRecordError, Decimal, decimalSchema, int64 } from '../../../core/sdk/index.js';
import type { ColumnReader, LossReport, TypeMapping } from '../column.js';

/** A double keeps any decimal number of this many digits. */
const DOUBLE_DIGITS = 15;
const INT64_DIGITS = 18;
const POWERS_OF_TEN = Array.from({ length: DOUBLE_DIGITS }, (_, power) => 10 ** power);

/** Undefined for a NUMERIC declared with no precision. */
export function numericBounds(modifier: number): { precision: number; scale: number } | undefined {
  if (modifier < 4) return undefined;
  // The scale is the low eleven bits, signed.
  return { precision: (modifier - 4) >> 16, scale: ((modifier - 4) << 21) >> 21 };
}

export function readInteger(text: string): number | bigint {
  return text.length <= DOUBLE_DIGITS ? Number(text) : int64(text);
}

export function numericReader(modifier: number, { numeric }: TypeMapping, lost: LossReport): ColumnReader {
  const bounds = numericBounds(modifier);
  const eager = numeric === 'best_fit_eager_double';
  // Each value has its own scale here, while a Decimal schema has one for all.
  if (!bounds) return eager ? doubleReader(lost) : { schema: { type: 'string' }, read: (text) => text };

  // Postgres prints a negative scale as trailing zeros, and allows a scale above the precision.
  const scale = Math.max(bounds.scale, 0);
  const precision = Math.max(bounds.precision + scale - bounds.scale, scale);
  if (numeric !== 'none' && scale === 0 && precision <= INT64_DIGITS) {
    const type = precision > 9 ? 'int64' : precision > 4 ? 'int32' : precision > 2 ? 'int16' : 'int8';
    return { schema: { type }, read: (text) => readInteger(finite(text)) };
  }
  if (scale > 0 && (eager || (numeric === 'best_fit' && precision <= DOUBLE_DIGITS)))
    return doubleReader(lost);
  return {
    schema: decimalSchema(scale, precision),
    read: (text) => new Decimal(unscaled(finite(text), scale), scale),
  };
}

/** The server pads every value to the column's scale. */
function unscaled(text: string, scale: number): bigint {
  // At 14 digits the product is within a tenth of the integer, and a bigint comes faster from a number.
  if (text.length < DOUBLE_DIGITS)
    return BigInt(Math.round(Number(text) * (POWERS_OF_TEN[scale] ?? 10 ** scale)));
  return BigInt(text.replace('.', ''));
}

function finite(text: string): string {
  if (text !== 'NaN') return text;
  throw new BadRecordError('NaN is not an integer or a decimal. Cast the column to text in a query.');
}

function doubleReader(lost: LossReport): ColumnReader {
  return {
    schema: { type: 'float64' },
    read(text) {
      const value = Number(text);
      if (text.length > DOUBLE_DIGITS && !printsAs(value, Decimal.parse(text)))
        lost('numeric.mapping=best_fit');
      return value;
    },
  };
}

function printsAs(value: number, exact: Decimal): boolean {
  if (!Number.isFinite(value)) return false;
  return Decimal.parse(String(value)).withScale(exact.scale)?.unscaled === exact.unscaled;
}
