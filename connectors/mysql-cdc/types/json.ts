import { BadRecordError } from '../../../core/sdk/index.js';
import { Cursor } from '../../sql/mysql/cursor.js';
import { TYPE } from '../../sql/mysql/type-codes.js';
import { dateText, microsOfDay, packDate, timeText } from './calendar.js';
import { decimalReader } from './packed-decimal.js';

const KIND = {
  largeArray: 3,
  literal: 4,
  int16: 5,
  uint16: 6,
  int32: 7,
  uint32: 8,
  uint64: 10,
  double: 11,
  string: 12,
  opaque: 15,
};
const LITERALS = ['null', 'true', 'false'];
const [QUOTE, BACKSLASH, SPACE] = [0x22, 0x5c, 0x20];
const BASE64_LINE = 76;

/** The text that a query returns for a JSON column, without the spaces between its parts. */
export function compactJson(bytes: Buffer, start: number, end: number): string {
  const kept = Buffer.allocUnsafe(end - start);
  let length = 0;
  for (let at = start, isQuoted = false; at < end; at++) {
    const byte = bytes[at] ?? 0;
    if (byte === QUOTE) isQuoted = !isQuoted;
    if (isQuoted || byte !== SPACE) kept[length++] = byte;
    if (byte === BACKSLASH) kept[length++] = bytes[++at] ?? 0;
  }
  return kept.toString('utf8', 0, length);
}

/** MySQL's binary JSON as that same text. */
export function binaryJsonText(bytes: Buffer, start: number, end: number): string {
  return start === end ? 'null' : valueText(bytes.readUInt8(start), new Cursor(bytes, start + 1));
}

function valueText(kind: number, cursor: Cursor): string {
  if (kind <= KIND.largeArray) return containerText(kind < 2, kind % 2 === 0 ? 2 : 4, cursor);
  if (kind === KIND.literal) return LITERALS[cursor.byte()] ?? 'null';
  if (kind <= KIND.uint64) return String(cursor.integer(2 ** ((kind - 3) >> 1), kind % 2 === 0));
  if (kind === KIND.double) return doubleText(cursor.bytes.readDoubleLE(cursor.at));
  if (kind === KIND.string) return JSON.stringify(cursor.text(variableLength(cursor)));
  if (kind === KIND.opaque) return opaqueText(cursor.byte(), cursor.slice(variableLength(cursor)));
  throw new BadRecordError(
    `holds JSON of an unknown kind, ${kind}. Leave the column out with column.exclude.list.`,
  );
}

/** A count and a size, then an entry for each key and each value. Small values are in their entries. */
function containerText(isObject: boolean, width: number, cursor: Cursor): string {
  const { bytes, at: base } = cursor;
  const count = cursor.uint(width);
  const keys = base + 2 * width;
  const values = keys + (isObject ? count * (width + 2) : 0);
  let text = '';
  for (let index = 0; index < count; index++) {
    if (index > 0) text += ',';
    if (isObject) {
      cursor.at = keys + index * (width + 2);
      const start = base + cursor.uint(width);
      text += `${JSON.stringify(bytes.toString('utf8', start, start + cursor.uint(2)))}:`;
    }
    cursor.at = values + index * (width + 1);
    const kind = cursor.byte();
    if (kind < KIND.literal || kind > (width === 2 ? KIND.uint16 : KIND.uint32))
      cursor.at = base + cursor.uint(width);
    text += valueText(kind, cursor);
  }
  return isObject ? `{${text}}` : `[${text}]`;
}

function variableLength(cursor: Cursor): number {
  const byte = cursor.byte();
  return byte < 0x80 ? byte : (byte & 0x7f) + 0x80 * variableLength(cursor);
}

/** The shortest digits that read back the same, laid out as MySQL lays them out. */
function doubleText(value: number): string {
  if (value < 0 || Object.is(value, -0)) return `-${doubleText(-value)}`;
  const [mantissa = '', exponent] = value.toExponential().split('e');
  const digits = mantissa.replace('.', '');
  const point = Number(exponent) + 1;
  if (point < -14 || (point > 15 && digits.length <= point)) return `${mantissa}e${point - 1}`;
  if (point <= 0) return `0.${'0'.repeat(-point)}${digits}`;
  return `${digits.slice(0, point).padEnd(point, '0')}.${digits.slice(point) || '0'}`;
}

/** A value of an SQL type that JSON lacks. */
function opaqueText(type: number, data: Buffer): string {
  if (type === TYPE.decimal) return decimalReader(data.readUInt8(0), data.readUInt8(1))(new Cursor(data, 2));
  if (type !== TYPE.date && type !== TYPE.time && type !== TYPE.datetime && type !== TYPE.timestamp) {
    const base64 = data.toString('base64');
    const lines = Array.from({ length: Math.ceil(base64.length / BASE64_LINE) }, (_, at) =>
      base64.slice(at * BASE64_LINE, (at + 1) * BASE64_LINE),
    );
    return `"base64:type${type}:${lines.join('\\n')}"`;
  }
  const signed = data.readBigInt64LE();
  const packed = signed < 0n ? -signed : signed;
  const [whole, fraction] = [Number(packed >> 24n), Number(packed & 0xffffffn)];
  const clock = type === TYPE.time ? whole : whole % 2 ** 17;
  const micros = microsOfDay(clock >> 12, (clock >> 6) & 63, clock & 63, fraction);
  if (type === TYPE.time) return `"${timeText(signed < 0n ? -micros : micros, 6)}"`;
  const day = Math.floor(whole / 2 ** 17);
  const date = dateText(packDate(Math.floor((day >> 5) / 13), (day >> 5) % 13, day & 31));
  return type === TYPE.date ? `"${date}"` : `"${date} ${timeText(micros, 6)}"`;
}
