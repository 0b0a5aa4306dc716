import { type Decoded, decodeBatches } from './batch/decode.js';
import type { PartitionLog } from './partition-log.js';

/** A log's committed records from `offset` on: none of a transaction that is open or was aborted. */
export async function readCommitted(log: PartitionLog, offset: number, maxBytes: number): Promise<Decoded> {
  return decodeBatches(await log.read(offset, maxBytes, 'committed'), offset);
}
