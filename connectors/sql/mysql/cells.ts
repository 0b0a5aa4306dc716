import { isUtf8 } from 'node:buffer';
import { BrokenText, type Cell } from '../cell.js';
import { Cursor, hasBit } from './cursor.js';
import type { ResultColumn } from './result-set.js';
import { TYPE } from './type-codes.js';

const BINARY_COLLATION = 63;
const NULL_TYPE = 6;

/** Whether a column that travels as a string of bytes holds no text. */
export function holdsBytes({ type, collation }: Pick<ResultColumn, 'type' | 'collation'>): boolean {
  if (type === TYPE.json || type === TYPE.decimal || type === NULL_TYPE) return false;
  return collation === BINARY_COLLATION || type === TYPE.geometry || type === TYPE.vector;
}

/** Decodes rows of the binary protocol. */
export function cellDecoder(columns: readonly ResultColumn[]): (row: Buffer) => (Cell | null)[] {
  const readers = columns.map(wireReader);
  const valuesStart = 1 + ((columns.length + 9) >> 3);
  return (row) => {
    const cursor = new Cursor(row, valuesStart);
    return readers.map((read, at) => (hasBit(row, 1, at + 2) ? null : read(cursor)));
  };
}

function wireReader(column: ResultColumn): (cursor: Cursor) => Cell {
  const { unsigned } = column;
  switch (column.type) {
    case TYPE.tiny:
      return (cursor) => cursor.integer(1, unsigned);
    case TYPE.short:
    case TYPE.year:
      return (cursor) => cursor.integer(2, unsigned);
    case TYPE.int24:
    case TYPE.long:
      return (cursor) => cursor.integer(4, unsigned);
    case TYPE.longLong:
      return (cursor) => wide(cursor.slice(8), unsigned);
    case TYPE.float:
      return (cursor) => cursor.bytes.readFloatLE(cursor.skip(4));
    case TYPE.double:
      return (cursor) => cursor.bytes.readDoubleLE(cursor.skip(8));
    case TYPE.bit:
      return (cursor) => BigInt(`0x0${cursor.slice(cursor.packed()).toString('hex')}`);
    case TYPE.date:
    case TYPE.datetime:
    case TYPE.timestamp:
      return (cursor) => dateTimeText(cursor.slice(cursor.byte()));
    case TYPE.time:
      return (cursor) => timeText(cursor.slice(cursor.byte()));
    default:
      // A copy, so that a value does not pin the socket's buffer.
      return holdsBytes(column) ? (cursor) => Buffer.from(cursor.slice(cursor.packed())) : readText;
  }
}

function wide(bytes: Buffer, unsigned: boolean): bigint {
  return unsigned ? bytes.readBigUInt64LE() : bytes.readBigInt64LE();
}

function readText(cursor: Cursor): Cell {
  const start = cursor.skip(cursor.packed());
  const text = cursor.bytes.toString('utf8', start, cursor.at);
  if (!text.includes('\ufffd')) return text;
  const bytes = cursor.bytes.subarray(start, cursor.at);
  return isUtf8(bytes) ? text : new BrokenText(bytes);
}

function padded(value = 0, width = 2): string {
  return String(value).padStart(width, '0');
}

function fraction(bytes: Buffer, at: number): string {
  return bytes.length > at ? `.${padded(bytes.readUInt32LE(at), 6)}` : '';
}

/** The server leaves out the zeros at the end. */
function dateTimeText(bytes: Buffer): string {
  const date = `${padded(bytes.length > 0 ? bytes.readUInt16LE() : 0, 4)}-${padded(bytes[2])}-${padded(bytes[3])}`;
  return `${date} ${padded(bytes[4])}:${padded(bytes[5])}:${padded(bytes[6])}${fraction(bytes, 7)}`;
}

function timeText(bytes: Buffer): string {
  const hours = bytes.length > 0 ? bytes.readUInt32LE(1) * 24 + bytes.readUInt8(5) : 0;
  return `${bytes[0] ? '-' : ''}${padded(hours)}:${padded(bytes[6])}:${padded(bytes[7])}${fraction(bytes, 8)}`;
}
