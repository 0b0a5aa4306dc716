import { splitBatches } from '../batch/header.js';
import type { PartitionLog } from '../partition-log.js';
import { abortOf, type AbortedTransaction } from './aborted.js';

const READ_BYTES = 1024 * 1024;

/** A client leaves out this producer's records from this offset up to its next abort marker. */
export type FetchedAbort = Pick<AbortedTransaction, 'producerId' | 'firstOffset'>;

/**
 * The aborted transactions to send with a fetch of this range. kafkajs takes up at most one entry at each
 * record, in the order given; with the index's own entries it would show aborted records and hide committed
 * ones. So each entry starts at its first record within the range, which every client reads the same way.
 */
export async function fetchedAborts(
  log: PartitionLog,
  fromOffset: number,
  toOffset: number,
): Promise<FetchedAbort[]> {
  const entries = await log.abortIndex(fromOffset, toOffset);
  // Compaction may have dropped records since they were fetched, and then a second read would miss them.
  const mayHaveChanged = log.home.config().compact || fromOffset < (log.compaction.cleanedTo ?? 0);
  if (entries.length < 2 || mayHaveChanged) return entries.sort((a, b) => a.firstOffset - b.firstOffset);

  const find = abortOf(entries);
  const met = new Map<AbortedTransaction, FetchedAbort>();
  const end = Math.min(toOffset, log.highWatermark);
  for (let offset = fromOffset; offset < end && met.size < entries.length;) {
    for (const { header } of splitBatches(await log.read(offset, READ_BYTES))) {
      const entry = header.baseOffset < end ? find(header) : undefined;
      if (entry && !met.has(entry))
        met.set(entry, { producerId: entry.producerId, firstOffset: header.baseOffset });
      offset = header.lastOffset + 1;
    }
  }
  return [...met.values()];
}
