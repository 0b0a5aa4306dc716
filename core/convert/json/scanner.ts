import type { ArraySchema, Schema, Value } from '../../data/index.js';
import { buildDecoder } from './decoder.js';
import type { Place } from '../place.js';
import { quote } from './strings.js';
import {
  CLOSE_ARRAY,
  COMMA,
  LETTER_N,
  objectScan,
  OPEN_ARRAY,
  QUOTE,
  type Scan,
  scanBoolean,
  scanDouble,
  scanExact,
  scanString,
  skip,
} from './tokens.js';

/**
 * The fast way to read a payload: straight from its text, when that is laid out as Connect writes it, with no
 * spaces and the fields in order. For anything else it gives undefined or throws, and the decoder decides.
 */
export type Scanner = (text: string) => Value | undefined;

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
      return objectScan(
        schema.fields.map(({ name, schema }) => [name, nullableScan(schema, place.field(name))]),
        (name) => quote(name, place),
      );
    case 'array':
      return arrayScan(schema, place);
    case 'map':
      return () => undefined;
    case 'string':
      return scanString;
    case 'boolean':
      return scanBoolean;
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
