import type { Slot } from '../../../core/cluster/assignment.js';
import type { StoredRecord } from '../../../core/sdk/index.js';

/** A stored record, with its bytes in base64. */
export interface PackedRecord {
  readonly offset: number;
  readonly timestamp: number;
  readonly key: string | null;
  readonly value: string | null;
  readonly headers: readonly { readonly key: string; readonly value: string | null }[];
}

/**
 * Has the task that owns a partition write records again, between two batches, through its converters and transforms.
 * It is JSON, since it may travel to another worker. Keep one to about a megabyte.
 */
export interface Errand extends Slot {
  /** Given, the errand is refused in any other life of the topic. */
  readonly topicId?: string;
  /** In the order in which to write them. */
  readonly records: readonly PackedRecord[];
  /** Only records from this offset on supersede. Left out, each record's own successors do. */
  readonly since?: number;
  /** Writes the records whose outcome would be 'unsure'. */
  readonly force?: boolean;
}

export type Outcome =
  | { readonly kind: 'written' }
  /** A transform dropped it. */
  | { readonly kind: 'filtered' }
  /** A later record has the same key. */
  | { readonly kind: 'superseded'; readonly by: number }
  /** Later records have been removed from the topic or cannot be placed now, and one of them may have had the same key. */
  | { readonly kind: 'unsure' }
  /** The task has yet to reach it. */
  | { readonly kind: 'ahead' }
  /** It is still a bad record. No dead letter is made of it. */
  | { readonly kind: 'refused'; readonly reason: string };

export function packRecord({ offset, timestamp, key, value, headers }: StoredRecord): PackedRecord {
  const text = (bytes: Uint8Array | null): string | null => bytes && Buffer.from(bytes).toString('base64');
  const packed = headers.map((header) => ({ key: header.key, value: text(header.value) }));
  return { offset, timestamp, key: text(key), value: text(value), headers: packed };
}

export function unpackRecord({ offset, timestamp, key, value, headers }: PackedRecord): StoredRecord {
  const bytes = (text: string | null): Buffer | null => (text === null ? null : Buffer.from(text, 'base64'));
  const unpacked = headers.map((header) => ({ key: header.key, value: bytes(header.value) }));
  return { offset, timestamp, key: bytes(key), value: bytes(value), headers: unpacked };
}
