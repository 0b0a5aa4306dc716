import { createHash } from 'node:crypto';
import {
  BadRecordError,
  Decimal,
  isStruct,
  type SinkRecord,
  type Struct,
  toBase64,
  type Value,
} from '../../core/sdk/index.js';
import { type FieldPath, labelOf, valueAt } from './field-path.js';

const MAX_ID_BYTES = 512;
const LONE_SURROGATE = /\p{Cs}/u;

/** A stored format. It reads only the key's value, so a key gives the same id with or without a schema. */
export function documentId(key: Value): string {
  if (typeof key === 'string') return checked(key);
  if (typeof key === 'number' && Number.isSafeInteger(key)) return String(key);
  if (key === null) throw unusable('is null');
  if (key instanceof Uint8Array) return checked(toBase64(key));
  const sole = isStruct(key) ? soleValue(key) : undefined;
  if (sole !== undefined) return documentId(sole);
  const parts = isStruct(key) ? Object.values(key) : key instanceof Map ? [...key.values()] : undefined;
  if (parts?.length === 0) throw unusable('has no fields');
  if (parts?.length === 1) return documentId(parts[0] ?? null);
  const id = canonicalJson(key);
  return isTooLong(id) ? `sha256:${createHash('sha256').update(id).digest('hex')}` : id;
}

/** The id that a key of just these fields would have. */
export function idFromFields(record: SinkRecord, fields: readonly FieldPath[]): string {
  const parts = fields.map((field): [Value, Value] => [
    labelOf(field),
    valueAt(record, field, 'document.id.fields'),
  ]);
  try {
    return documentId(new Map(parts));
  } catch (cause) {
    throw new BadRecordError(
      `${fields.map(({ text }) => text).join(', ')} is empty, not valid Unicode or longer than ${MAX_ID_BYTES} bytes, so it cannot be a document id. Mend the record, or name other fields. (document.id.fields)`,
      { cause },
    );
  }
}

/** The server would refuse a whole bulk request for one such id, or give two keys the same document. */
function checked(id: string): string {
  if (id === '') throw unusable('is empty');
  if (isTooLong(id)) throw unusable(`is longer than ${MAX_ID_BYTES} bytes`);
  if (LONE_SURROGATE.test(id)) throw unusable('is not valid Unicode');
  return id;
}

function isTooLong(id: string): boolean {
  return id.length * 3 > MAX_ID_BYTES && Buffer.byteLength(id) > MAX_ID_BYTES;
}

function unusable(fault: string): BadRecordError {
  return new BadRecordError(
    `the key ${fault}, so it cannot be a document id. Give the records other keys, or set key.ignore=true.`,
  );
}

/** Most keys have one field, which this finds several times sooner than `Object.values` would. */
function soleValue(key: Struct): Value | undefined {
  let value: Value | undefined;
  let count = 0;
  for (const name in key) if (count++ === 0) value = key[name];
  return count === 1 ? value : undefined;
}

function membersOf(value: Value): (readonly [Value, Value])[] | undefined {
  if (isStruct(value)) return Object.entries(value);
  return value instanceof Map ? [...value] : undefined;
}

/** JSON in which equal values are equal text: members sorted, and numbers plain, with no trailing zeros. */
export function canonicalJson(value: Value): string {
  if (typeof value === 'number') {
    const isPlain = Number.isSafeInteger(value) || !Number.isFinite(value);
    return isPlain ? String(value) : Decimal.parse(String(value)).toString();
  }
  if (value instanceof Decimal) return withoutTrailingZeros(value);
  if (typeof value === 'bigint') return String(value);
  if (value instanceof Uint8Array) return `"${toBase64(value)}"`;
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(',')}]`;
  const members = membersOf(value)?.map(
    ([name, member]) => `${canonicalJson(name)}:${canonicalJson(member)}`,
  );
  return members ? `{${members.sort().join(',')}}` : JSON.stringify(value);
}

function withoutTrailingZeros(decimal: Decimal): string {
  const text = decimal.toString();
  if (decimal.scale <= 0) return text;
  let end = text.length;
  while (text[end - 1] === '0') end--;
  return text.slice(0, text[end - 1] === '.' ? end - 1 : end);
}
