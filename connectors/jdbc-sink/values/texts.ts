import { isUtf8 } from 'node:buffer';
import { Decimal, isStruct, parseJson, stringifyJson, type Value } from '../../../core/sdk/index.js';
import type { Cell, TextType } from './column-type.js';
import { type OnLoss, Unfit } from './unfit.js';

const LONE_SURROGATE = /\p{Surrogate}/u;

export function isEncodable(text: string): boolean {
  return !LONE_SURROGATE.test(text);
}

export function textEncoder(type: TextType, onLoss: OnLoss): (value: Value) => string {
  const { length = Infinity, tooFine, objection } = type;
  const toText = {
    text: plainText,
    interval: plainText,
    json: jsonText,
    hstore: hstoreText,
    point: pointText,
  }[type.family];
  return (value) => {
    const text = toText(value);
    const reason = isEncodable(text) ? objection?.(text) : 'the text has half of a surrogate pair';
    if (reason) throw new Unfit(reason);
    if (text.length > length && text.endsWith(' ') && /^ +$/.test([...text].slice(length).join('')))
      onLoss('cuts off trailing spaces');
    if (tooFine?.test(text)) onLoss('may drop the smaller units of a value');
    return text;
  };
}

function plainText(value: Value): string {
  if (typeof value === 'string') return value;
  if (typeof value === 'number' || value instanceof Decimal) return String(value);
  if (!(value instanceof Uint8Array)) return stringifyJson(value);
  if (!isUtf8(value)) throw new Unfit('the bytes are not UTF-8 text');
  return Buffer.from(value).toString();
}

/** A string is JSON text already. */
function jsonText(value: Value): string {
  return typeof value === 'string' ? value : stringifyJson(value);
}

function pointText(value: Value): string {
  const isPoint = isStruct(value) && typeof value.x === 'number' && typeof value.y === 'number';
  return isPoint ? `(${plainText(value.x ?? null)},${plainText(value.y ?? null)})` : plainText(value);
}

/** Debezium carries an hstore as a map, or as JSON text. */
function hstoreText(given: Value): string {
  const value = typeof given === 'string' && given.startsWith('{') ? jsonOr(given) : given;
  const entries = value instanceof Map ? [...value] : isStruct(value) ? Object.entries(value) : undefined;
  const quoted = (part: Value): string => arrayItem(part === null ? null : plainText(part));
  return entries?.map(([key, item]) => `${quoted(key)}=>${quoted(item)}`).join(',') ?? plainText(value);
}

/** What text holds as JSON, or else the text. */
export function jsonOr(text: string): Value {
  try {
    return parseJson(text);
  } catch {
    return text;
  }
}

/** A cell as PostgreSQL reads it from text. */
export function cellText(cell: NonNullable<Cell>): string {
  if (typeof cell === 'string') return cell;
  if (typeof cell === 'object') return `\\x${cell.toString('hex')}`;
  return Object.is(cell, -0) ? '-0' : String(cell);
}

/** A cell as an item of a PostgreSQL array. */
export function arrayItem(cell: Cell): string {
  if (cell === null) return 'NULL';
  return typeof cell === 'number' ? cellText(cell) : `"${cellText(cell).replace(/["\\]/g, '\\$&')}"`;
}
