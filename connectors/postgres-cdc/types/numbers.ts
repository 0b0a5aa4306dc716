import { BadRecordError, Decimal } from '../../../core/sdk/index.js';
import { decimalField, namedSchema } from '../../cdc/field-types.js';
import { numericBounds } from '../../sql/postgres/numeric-types.js';
import type { Codec, CodecOptions } from './codec.js';

const ZERO = 48;
const NINE = 57;
export const UNBOUNDED = 2 ** 31 - 1;

export function numericCodec(modifier: number, { settings, onLoss }: CodecOptions): Codec {
  const mode = settings['decimal.handling.mode'];
  const bounds = numericBounds(modifier);
  if (!bounds) {
    const { schema, convert } = decimalField(mode, {}, onLoss);
    return {
      schema,
      convert: mode === 'precise' ? (text) => convert(withoutTrailingZeros(text)) : convert,
      zero: '0',
    };
  }
  // Postgres prints a negative scale as trailing zeros, and allows a scale above the precision.
  const scale = Math.max(bounds.scale, 0);
  const precision = Math.max(bounds.precision + scale - bounds.scale, scale);
  return { ...decimalField(mode, { precision, scale }, onLoss), zero: new Decimal(0n, scale).toString() };
}

function withoutTrailingZeros(text: string): string {
  const dot = text.indexOf('.');
  if (dot < 0) return text;
  let end = text.length;
  while (text.charCodeAt(end - 1) === ZERO) end--;
  return text.slice(0, end === dot + 1 ? dot : end);
}

/** The symbol, the separators and the place of the sign follow the server's locale, so only the digits are read. */
export function moneyCodec({ settings, moneyScale, onLoss }: CodecOptions): Codec {
  const mode = settings['decimal.handling.mode'];
  const scale = settings['money.fraction.digits'];
  const { schema, convert } = decimalField(mode, { scale }, onLoss);
  return {
    schema,
    zero: '0',
    convert(text) {
      let digits = text.includes('-') || text.includes('(') ? '-' : '';
      for (let at = 0; at < text.length; at++)
        if (text.charCodeAt(at) >= ZERO && text.charCodeAt(at) <= NINE) digits += text[at];
      const amount = new Decimal(BigInt(digits), moneyScale);
      if (mode !== 'precise') return convert(amount.toString());
      const scaled = amount.withScale(scale);
      if (scaled) return scaled;
      throw new BadRecordError(
        `has more than ${scale} decimal places. Set money.fraction.digits=${moneyScale}.`,
      );
    },
  };
}

/** Bytes in little-endian order, with no zero bytes at the high end. */
export function bitsCodec(modifier: number): Codec {
  if (modifier === 1) return { schema: { type: 'boolean' }, convert: (text) => text === '1', zero: '0' };
  const length = String(modifier < 0 ? UNBOUNDED : modifier);
  return {
    schema: { ...namedSchema('bytes', 'io.debezium.data.Bits'), parameters: { length } },
    zero: '',
    convert(text) {
      const bits = text.includes('1') ? text.slice(text.indexOf('1')) : '';
      const bytes = Buffer.alloc(Math.ceil(bits.length / 8));
      for (let at = 0, end = bits.length; end > 0; at++, end -= 8)
        bytes[at] = parseInt(bits.slice(Math.max(0, end - 8), end), 2);
      return bytes;
    },
  };
}
