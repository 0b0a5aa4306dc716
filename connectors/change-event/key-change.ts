import { parseJson, type SinkRecord, type Value } from '../../core/sdk/index.js';

/*
 * A change of primary key arrives as a delete of the old key and a create of the new one, which may be in
 * different partitions. A header on each names the other key.
 */

export function movesToAnotherKey({ headers }: SinkRecord): boolean {
  return headers.some(({ key }) => key === '__debezium.newkey');
}

/** The key that a created row had before. Undefined for a row that is really new. */
export function formerKey({ headers }: SinkRecord): Value | undefined {
  const value = headers.find(({ key }) => key === '__debezium.oldkey')?.value ?? undefined;
  if (typeof value !== 'string') return value;
  try {
    return parseJson(value);
  } catch {
    return value;
  }
}
