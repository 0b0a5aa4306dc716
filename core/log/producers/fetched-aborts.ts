import { splitBatches } from '../batch/header.js';
import { abortOf, type AbortedTransaction } from './aborted.js';

/** A client leaves out this producer's records from this offset up to its next abort marker. */
export type FetchedAbort = Pick<AbortedTransaction, 'producerId' | 'firstOffset'>;

/**
 * The aborted transactions to send with these fetched batches. kafkajs takes up at most one entry at each
 * record, in the order given; with the index's own entries it would show aborted records and hide committed
 * ones. So each entry starts at its first record among them, which every client reads the same way.
 */
export function fetchedAborts(entries: readonly AbortedTransaction[], fetched: Buffer): FetchedAbort[] {
  if (entries.length === 0) return [];
  const find = abortOf(entries);
  const met = new Map<AbortedTransaction, FetchedAbort>();
  for (const { header } of splitBatches(fetched)) {
    // A batch that compaction has emptied has no record at which to take up an entry.
    const entry = header.count > 0 ? find(header) : undefined;
    if (entry && !met.has(entry))
      met.set(entry, { producerId: entry.producerId, firstOffset: header.baseOffset });
  }
  return [...met.values()];
}
