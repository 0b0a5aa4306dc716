import {
  isStruct,
  parseJson,
  type ArraySchema,
  type Schema,
  type StructSchema,
  type Value,
} from '../../data/index.js';
import { buildDecoder } from './decoder.js';
import type { Place } from '../place.js';
import { quote } from './strings.js';

/**
 * The fast way to read a payload: straight from its text, when that is laid out as Connect writes it, with no
 * spaces and the fields in order. For anything else it gives undefined or throws, and the decoder decides.
 */
export type Scanner = (text: string) => Value | undefined;

interface Cursor {
  readonly text: string;
  at: number;
}

type Scan = (cursor: Cursor) => Value | undefined;

const [QUOTE, BACKSLASH, SPACE, COMMA, MINUS, ZERO, NINE, LETTER_N] = [34, 92, 32, 44, 45, 48, 57, 110];
const [OPEN_ARRAY, CLOSE_ARRAY, CLOSE_OBJECT] = [91, 93, 125];
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d{1,2})?/y;
const SAFE_DIGITS = 15;

export function buildScanner(schema: Schema, place: Place): Scanner {
  const scan = nullableScan(schema, place);
  return (text) => {
    const cursor = { text, at: 0 };
    const value = scan(cursor);
    return cursor.at === text.length ? value : undefined;
  };
}

function nullableScan(schema: Schema, place: Place): Scan {
  const scan = presentScan(schema, place);
  return (cursor) =>
    cursor.text.charCodeAt(cursor.at) === LETTER_N && skip(cursor, 'null')
      ? place.forNull(schema)
      : scan(cursor);
}

function presentScan(schema: Schema, place: Place): Scan {
  switch (schema.type) {
    case 'struct':
      return structScan(schema, place);
    case 'array':
      return arrayScan(schema, place);
    case 'map':
      return () => undefined;
    case 'string':
      return scanString;
    case 'boolean':
      return (cursor) => skip(cursor, 'true') || (skip(cursor, 'false') ? false : undefined);
    default: {
      const decode = buildDecoder(schema, place);
      const scanNumber = schema.type.startsWith('float') ? scanDouble : scanExact;
      return (cursor) => {
        const json = cursor.text.charCodeAt(cursor.at) === QUOTE ? scanString(cursor) : scanNumber(cursor);
        return json === undefined ? undefined : decode(json);
      };
    }
  }
}

function structScan(schema: StructSchema, place: Place): Scan {
  const fields = schema.fields.map(({ name, schema }, index) => ({
    name,
    // Joined, because a concatenation is a tree of pieces, which is slower to compare.
    label: [index === 0 ? '{' : ',', quote(name, place), ':'].join(''),
    scan: nullableScan(schema, place.field(name)),
  }));
  // A copy has every field as its own already, so assigning to `__proto__` sets a field like any other.
  // It is parsed rather than built because V8 copies an object from JSON.parse twice as fast.
  const blank = parseJson(JSON.stringify(Object.fromEntries(fields.map(({ name }) => [name, null]))));
  if (!isStruct(blank) || fields.length === 0) return () => undefined;
  return (cursor) => {
    const struct = { ...blank };
    for (const { name, label, scan } of fields) {
      const value = skip(cursor, label) ? scan(cursor) : undefined;
      if (value === undefined) return undefined;
      struct[name] = value;
    }
    return cursor.text.charCodeAt(cursor.at++) === CLOSE_OBJECT ? struct : undefined;
  };
}

function arrayScan(schema: ArraySchema, place: Place): Scan {
  const scanItem = nullableScan(schema.items, place.item);
  return (cursor) => {
    const items: Value[] = [];
    if (skip(cursor, '[]')) return items;
    if (cursor.text.charCodeAt(cursor.at++) !== OPEN_ARRAY) return undefined;
    for (;;) {
      const item = scanItem(cursor);
      if (item === undefined) return undefined;
      items.push(item);
      const next = cursor.text.charCodeAt(cursor.at++);
      if (next !== COMMA) return next === CLOSE_ARRAY ? items : undefined;
    }
  };
}

function skip(cursor: Cursor, literal: string): boolean {
  if (cursor.text.slice(cursor.at, cursor.at + literal.length) !== literal) return false;
  cursor.at += literal.length;
  return true;
}

function scanString(cursor: Cursor): Value | undefined {
  const { text, at: start } = cursor;
  if (text.charCodeAt(start) !== QUOTE) return undefined;
  let escaped = false;
  for (let at = start + 1; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      cursor.at = at + 1;
      return escaped ? parseJson(text.slice(start, at + 1)) : text.slice(start + 1, at);
    }
    if (code < SPACE) return undefined;
    if (code === BACKSLASH) {
      escaped = true;
      at++;
    }
  }
  return undefined;
}

function scanExact(cursor: Cursor): Value | undefined {
  const { text } = cursor;
  const negative = text.charCodeAt(cursor.at) === MINUS;
  const start = negative ? cursor.at + 1 : cursor.at;
  let at = start;
  let whole = 0;
  let code = 0;
  for (; at < text.length && (code = text.charCodeAt(at)) >= ZERO && code <= NINE; at++) {
    whole = whole * 10 + (code - ZERO);
  }
  const ended = code === COMMA || code === CLOSE_OBJECT || code === CLOSE_ARRAY;
  const wellFormed = at === start + 1 || (at > start && text.charCodeAt(start) !== ZERO);
  if (ended && wellFormed && whole <= Number.MAX_SAFE_INTEGER) {
    cursor.at = at;
    return negative ? -whole : whole;
  }
  const token = numberToken(cursor);
  if (token === undefined) return undefined;
  return token.length <= SAFE_DIGITS ? Number(token) : parseJson(token);
}

function scanDouble(cursor: Cursor): Value | undefined {
  const token = numberToken(cursor);
  // Only a very long number can be out of a double's range, which the decoder must see to refuse it.
  return token === undefined || token.length > 100 ? undefined : Number(token);
}

function numberToken(cursor: Cursor): string | undefined {
  const start = (NUMBER.lastIndex = cursor.at);
  return NUMBER.test(cursor.text) ? cursor.text.slice(start, (cursor.at = NUMBER.lastIndex)) : undefined;
}
