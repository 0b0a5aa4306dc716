import { tooLargeFor } from '../../broker/writes.js';
import { encodeBatches } from '../../log/batch/encode.js';
import { HEADER_BYTES, MAX_TIMESTAMP, NO_TIMESTAMP } from '../../log/batch/header.js';
import type { Compression, SerializedRecord } from '../client.js';
import type { TopicLimits } from './link.js';

/** What decides whether a topic takes a record. */
export interface Admission {
  readonly limits: TopicLimits;
  readonly codec: Compression;
  readonly maxRecordBytes: number;
  readonly admitsNoTime?: boolean;
}

/** More than the varints of a record, or of a header, can take. */
const FRAMING_BYTES = 32;

/** At least the size of a batch with only this record. It spares nearly every record an exact count. */
function sizeBound({ key, value, headers }: SerializedRecord): number {
  let size = HEADER_BYTES + FRAMING_BYTES + (key?.length ?? 0) + (value?.length ?? 0);
  for (const header of headers) size += FRAMING_BYTES + 3 * header.key.length + (header.value?.length ?? 0);
  return size;
}

export function isStorableTime(timestamp: number): boolean {
  return Number.isSafeInteger(timestamp) && timestamp >= 0 && timestamp <= MAX_TIMESTAMP;
}

/** Why the topic will never take this record. */
export function refusalOf(
  record: SerializedRecord,
  { limits, codec, maxRecordBytes, admitsNoTime }: Admission,
): string | undefined {
  const { name, compacted, maxMessageBytes } = limits;
  if (compacted && record.key === null)
    return `Topic "${name}" is compacted, so each record needs a key. Give them keys, or set its cleanup.policy to delete.`;
  if (!isStorableTime(record.timestamp) && !(admitsNoTime && record.timestamp === NO_TIMESTAMP))
    return `A record for topic "${name}" has the timestamp ${record.timestamp}; it must be whole milliseconds since 1970.`;
  if (sizeBound(record) <= Math.min(maxMessageBytes, maxRecordBytes)) return undefined;

  const plain = encodeBatches([record], Infinity).length;
  if (plain > maxRecordBytes)
    return `A record for topic "${name}" takes ${plain} bytes, and the producer's max.request.size is ${maxRecordBytes}. Raise producer.override.max.request.size.`;
  const stored = codec === 'none' ? plain : encodeBatches([record], Infinity, codec).length;
  return stored > maxMessageBytes ? tooLargeFor(name, stored, maxMessageBytes) : undefined;
}
