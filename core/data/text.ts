import { Decimal } from './decimal.js';
import { toBase64 } from './json.js';
import type { Schema } from './schema.js';
import { getField, type Struct, type Value } from './value.js';

const DAY_MS = 86_400_000;

/** Upstream prints these through `java.util.Date`, which drops milliseconds and depends on the time zone. */
const ISO_FORMS = new Map<string, (value: number) => string | undefined>([
  ['org.apache.kafka.connect.data.Date', (days) => isoInstant(days * DAY_MS)?.slice(0, -14)],
  ['org.apache.kafka.connect.data.Timestamp', isoInstant],
  [
    'org.apache.kafka.connect.data.Time',
    (ms) => (ms >= 0 && ms < DAY_MS ? isoInstant(ms)?.slice(11, -1) : undefined),
  ],
]);

function isoInstant(ms: number): string | undefined {
  const date = new Date(ms);
  return date.getTime() === ms ? date.toISOString() : undefined;
}

/**
 * A value as Java's `toString` prints it in Kafka Connect, such as `Struct{id=1,tags=[a, b]}`, except where
 * that loses data: bytes are base64, and dates and times ISO 8601 in UTC.
 */
export function toText(schema: Schema | null, value: Value): string {
  if (typeof value === 'string') return value;
  if (typeof value === 'number') return numberToText(schema, value);
  if (typeof value !== 'object' || value === null) return String(value);
  if (value instanceof Decimal) return decimalToText(value);
  if (value instanceof Uint8Array) return toBase64(value);
  if (Array.isArray(value)) {
    const items = schema?.type === 'array' ? schema.items : null;
    return `[${value.map((item) => toText(items, item)).join(', ')}]`;
  }
  if (schema?.type === 'struct' && !(value instanceof Map)) return structToText(schema, value);
  const [keys, values] = schema?.type === 'map' ? [schema.keys, schema.values] : [null, null];
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  return `{${entries.map(([key, item]) => `${toText(keys, key)}=${toText(values, item)}`).join(', ')}}`;
}

function structToText({ fields }: Extract<Schema, { type: 'struct' }>, struct: Struct): string {
  let members = '';
  for (const { name, schema } of fields) {
    const value = getField(struct, name) ?? null;
    if (value !== null) members += `${members && ','}${name}=${toText(schema, value)}`;
  }
  return `Struct{${members}}`;
}

function numberToText(schema: Schema | null, value: number): string {
  if (schema?.type === 'float32') return floatToText(value);
  const isWhole = Number.isSafeInteger(value) && !Object.is(value, -0);
  if (schema?.type === 'float64' || !isWhole) return doubleToText(value);
  return ISO_FORMS.get(schema?.name ?? '')?.(value) ?? String(value);
}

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

const LONE_SURROGATE = /\p{Surrogate}/u;

/** Whether text holds half of a UTF-16 pair, which an encoder would replace without a word. */
export function hasLoneSurrogate(text: string): boolean {
  return LONE_SURROGATE.test(text);
}
