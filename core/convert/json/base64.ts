import { Decimal } from '../../data/index.js';

const ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';
const SEXTETS = Int8Array.from({ length: 128 }, (_, code) => ALPHABET.indexOf(String.fromCharCode(code)));
/** 2^(8n): a double holds up to six bytes exactly. */
const SPANS = [1, 2 ** 8, 2 ** 16, 2 ** 24, 2 ** 32, 2 ** 40, 2 ** 48];

/** Undefined for anything but padded base64, perhaps folded. Node's own decoder skips what it does not know. */
export function fromBase64(text: string): Buffer | undefined {
  const bytes = Buffer.from(text, 'base64');
  const again = bytes.toString('base64');
  return again === text || again === text.replace(/[ \t\r\n]/g, '') ? bytes : undefined;
}

/** The same as `decimal.toBytes()` in base64, with no buffer for the small numbers that most decimals are. */
export function decimalToBase64(decimal: Decimal): string {
  const unscaled = Number(decimal.unscaled);
  if (!(Math.abs(unscaled) < 2 ** 47)) return decimal.toBytes().toString('base64');
  let length = 1;
  let span = 256;
  for (; unscaled >= span / 2 || unscaled < -span / 2; span *= 256) length++;
  const bits = (unscaled < 0 ? unscaled + span : unscaled) * (2 ** 48 / span);
  const high = Math.floor(bits / 2 ** 24);
  return length <= 3 ? quantum(high, length) : quantum(high, 3) + quantum(bits - high * 2 ** 24, length - 3);
}

/** Four characters for the first `length` of three bytes. */
function quantum(bits: number, length: number): string {
  const padding = 0x3d;
  return String.fromCharCode(
    ALPHABET.charCodeAt(bits >> 18),
    ALPHABET.charCodeAt((bits >> 12) & 63),
    length > 1 ? ALPHABET.charCodeAt((bits >> 6) & 63) : padding,
    length > 2 ? ALPHABET.charCodeAt(bits & 63) : padding,
  );
}

/** The same as `Decimal.fromBytes` of `fromBase64`. Undefined unless the text is base64 of at least one byte. */
export function decimalFromBase64(text: string, scale: number): Decimal | undefined {
  const small = text.length === 4 || text.length === 8 ? smallInteger(text) : undefined;
  if (small !== undefined) return new Decimal(BigInt(small), scale);
  const bytes = fromBase64(text);
  return bytes?.length ? Decimal.fromBytes(bytes, scale) : undefined;
}

function smallInteger(text: string): number | undefined {
  let end = text.length;
  while (end > text.length - 2 && text[end - 1] === '=') end--;
  let bits = 0;
  for (let at = 0; at < end; at++) {
    const sextet = SEXTETS[text.charCodeAt(at)] ?? -1;
    if (sextet < 0) return undefined;
    bits = bits * 64 + sextet;
  }
  const unsigned = bits / (1 << (2 * (text.length - end)));
  const span = SPANS[(end * 6) >> 3] ?? 0;
  if (!Number.isInteger(unsigned)) return undefined;
  return unsigned >= span / 2 ? unsigned - span : unsigned;
}
