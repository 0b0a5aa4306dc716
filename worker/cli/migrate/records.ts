import type { Slot } from '../../../core/cluster/assignment.js';
import type { Cluster } from '../../../core/cluster/cluster.js';
import { FatalError, type StoredRecord } from '../../../core/sdk/index.js';

const PATIENCE = { ms: 30_000 };

/** A partition's committed records from `from` up to `to`, a fetch at a time. */
export async function* recordsOf(
  cluster: Cluster,
  { topic, partition }: Slot,
  from: number,
  to: number,
): AsyncGenerator<StoredRecord[], void> {
  for (let offset = from; offset < to;) {
    const { records, nextOffset } = await cluster.read(topic, partition, offset, PATIENCE);
    if (nextOffset <= offset)
      throw new FatalError(
        `${topic}-${partition} ends at offset ${to}, but gives nothing from ${offset} on.`,
      );
    yield nextOffset > to ? records.filter((record) => record.offset < to) : records;
    offset = nextOffset;
  }
}

function isSameField(one: Uint8Array | null, other: Uint8Array | null | undefined): boolean {
  return one && other ? Buffer.compare(one, other) === 0 : one === other;
}

/** Whatever their offsets. */
export function isSameRecord(one: StoredRecord, other: StoredRecord): boolean {
  return (
    one.timestamp === other.timestamp &&
    isSameField(one.key, other.key) &&
    isSameField(one.value, other.value) &&
    one.headers.length === other.headers.length &&
    one.headers.every(
      ({ key, value }, at) => key === other.headers[at]?.key && isSameField(value, other.headers[at].value),
    )
  );
}
