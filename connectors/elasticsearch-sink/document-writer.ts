// The hot path of writing a document. The plain version, which it must agree with and falls back on, is in document.ts.
import { Piece, type Slab } from '../../core/convert/codecs.js';
import {
  DAY_MS,
  Decimal,
  generate,
  isoDate,
  isStruct,
  isVariableScaleDecimal,
  logicalType,
  type Schema,
  type StructSchema,
  type Value,
} from '../../core/sdk/index.js';
import { documentEncoder, type DocumentStyle, type Encoder, isoSuits } from './document.js';
import { fieldMapping } from './mapping.js';

export type Writer = (out: Slab, value: Value) => void;

/** Below this, a quotient of whole numbers is never rounded up to the next. */
const EXACT = 2 ** 52;
const SMALL_DECIMAL = 1e15;
const POWERS = Array.from({ length: 16 }, (_, power) => Number(`1e${power}`));

export const pieceOf = (text: string): Piece => new Piece(Buffer.from(text));
const [TRUE, FALSE, NULL] = [pieceOf('true'), pieceOf('false'), pieceOf('null')];
const [MINUS, POINT, COLON, UTC] = [pieceOf('-'), pieceOf('.'), pieceOf(':'), pieceOf('Z"')];

/** Writes the bytes of the text that `documentEncoder` gives. */
export function documentWriter(schema: Schema, mapping: Value | undefined, style: DocumentStyle): Writer {
  const encode = documentEncoder(schema, mapping, style);
  const asText: Writer = (out, value) => out.text(encode(value));
  const logical = logicalType(schema);
  if (logical?.kind === 'timestamp' && logical.unit !== 'nanos' && isoSuits(logical.unit, mapping))
    return timestampWriter(logical.unit === 'millis' ? 3 : 6, asText);
  if (logical?.kind === 'timestamp' || logical?.kind === 'date' || isVariableScaleDecimal(schema))
    return asText;
  if (schema.type === 'struct') return structWriter(schema, mapping, style, asText);
  return /^(?:float|array|map)/.test(schema.type) ? asText : scalarWriter(encode);
}

function scalarWriter(encode: Encoder): Writer {
  return (out, value) => {
    if (typeof value === 'string') {
      if (out.tryQuoted(value)) return;
    } else if (typeof value === 'number') {
      if (Number.isSafeInteger(value) && !Object.is(value, -0)) return out.integer(value);
    } else if (typeof value === 'boolean') return out.piece(value ? TRUE : FALSE);
    else if (value === null) return out.piece(NULL);
    else if (value instanceof Decimal && tryDecimal(out, value)) return;
    out.text(encode(value));
  };
}

function tryDecimal(out: Slab, decimal: Decimal): boolean {
  const unscaled = Number(decimal.unscaled);
  const size = Math.abs(unscaled);
  const power = POWERS[decimal.scale];
  if (power === undefined || size >= SMALL_DECIMAL) return false;
  const whole = Math.floor(size / power);
  if (unscaled < 0) out.piece(MINUS);
  out.integer(whole);
  if (power === 1) return true;
  out.piece(POINT);
  out.padded(size - whole * power, decimal.scale);
  return true;
}

function timestampWriter(digits: number, asText: Writer): Writer {
  const perSecond = 10 ** digits;
  const perDay = (DAY_MS / 1000) * perSecond;
  // Neighbouring records mostly fall on the same day.
  let [lastDay, date] = [NaN, NULL];
  return (out, count) => {
    if (typeof count !== 'number' || !Number.isInteger(count) || count < 0 || count >= EXACT)
      return asText(out, count);
    const day = Math.floor(count / perDay);
    if (day !== lastDay) [lastDay, date] = [day, pieceOf(`"${isoDate(day)}T`)];
    const ofDay = count - day * perDay;
    const seconds = (ofDay / perSecond) | 0;
    out.piece(date);
    out.padded((seconds / 3600) | 0, 2);
    out.piece(COLON);
    out.padded(((seconds / 60) | 0) % 60, 2);
    out.piece(COLON);
    out.padded(seconds % 60, 2);
    out.piece(POINT);
    out.padded(ofDay - seconds * perSecond, digits);
    out.piece(UTC);
  };
}

/** Straight-line code for a struct that has every field, as nearly all do. */
function structWriter(
  { fields }: StructSchema,
  mapping: Value | undefined,
  style: DocumentStyle,
  asText: Writer,
): Writer {
  if (fields.length === 0 || fields.some(({ name }) => name in Object.prototype)) return asText;
  const each = (code: (n: number, name: string) => string): string =>
    fields.map(({ name }, n) => code(n, JSON.stringify(name))).join('\n');
  return generate(
    {
      asText,
      isStruct,
      closing: pieceOf('}'),
      labels: fields.map(({ name }, n) => pieceOf(`${n === 0 ? '{' : ','}${JSON.stringify(name)}:`)),
      writers: fields.map(({ name, schema }) => documentWriter(schema, fieldMapping(mapping, name), style)),
    },
    `${each((n) => `const label${n} = labels[${n}], write${n} = writers[${n}];`)}
    return (out, value) => {
      if (!isStruct(value)) return asText(out, value);
      ${each((n, name) => `const member${n} = value[${name}]; if (member${n} === undefined) return asText(out, value);`)}
      ${each((n) => `out.piece(label${n}); write${n}(out, member${n});`)}
      out.piece(closing);
    };`,
  );
}
