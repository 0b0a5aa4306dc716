import { DECODE_BYTES, type Decoded, decodeUpTo, type PartlyDecoded } from './batch/decode.js';
import { ATTRIBUTE, splitBatches } from './batch/header.js';
import type { PartitionLog } from './partition-log.js';
import { abortOf, type AbortedTransaction } from './producers/aborted.js';

/** Stored batches from below the last stable offset, and the transactions among them that were aborted. */
export interface StableBatches {
  readonly bytes: Buffer;
  readonly aborted: readonly AbortedTransaction[];
}

export async function readStable(
  log: PartitionLog,
  offset: number,
  maxBytes: number,
): Promise<StableBatches> {
  const bytes = await log.read(offset, maxBytes, 'committed');
  const last = splitBatches(bytes).findLast(({ header }) => header.attributes & ATTRIBUTE.transactional);
  return { bytes, aborted: last ? await log.abortIndex(offset, last.header.lastOffset + 1) : [] };
}

export function decodeCommitted(
  { bytes, aborted }: StableBatches,
  offset: number,
  maxInflated: number,
): PartlyDecoded {
  return decodeUpTo(bytes, offset, maxInflated, abortOf(aborted));
}

/** A log's committed records from `offset` on: none of a transaction that is open or was aborted. */
export async function readCommitted(log: PartitionLog, offset: number, maxBytes: number): Promise<Decoded> {
  const { records, nextOffset } = decodeCommitted(
    await readStable(log, offset, maxBytes),
    offset,
    DECODE_BYTES,
  );
  return { records, nextOffset };
}
