import type { LogRecord, NewRecord } from '../log/batch/record.js';

/** A record of one of the broker's own topics. A null value deletes the key. */
export function jsonRecord(key: object, value: object | null, timestamp: number): NewRecord {
  const bytesOf = (part: object): Buffer => Buffer.from(JSON.stringify(part));
  return { timestamp, key: bytesOf(key), value: value && bytesOf(value), headers: [] };
}

/** Only the broker writes these topics, and their checksums have been checked, so the types are trusted. */
export function parseJsonRecord<Key, Value>({ key, value }: LogRecord): [Key, Value | null] {
  return [JSON.parse(String(key)) as Key, JSON.parse(String(value)) as Value | null];
}
