import { ATTRIBUTE, type BatchHeader, readInt64, writeInt64 } from '../batch/header.js';
import { lastAtMost } from '../segment-index.js';

/** An entry of Kafka's `.txnindex`: a 16-bit version of 0, then these four numbers. */
export interface AbortedTransaction {
  readonly producerId: number;
  readonly firstOffset: number;
  /** Of its marker. */
  readonly lastOffset: number;
  /** When the marker was written, every transaction that began below this had ended. */
  readonly lastStableOffset: number;
}

const ENTRY_BYTES = 34;

export function encodeAborted(entries: readonly AbortedTransaction[]): Buffer {
  const bytes = Buffer.alloc(entries.length * ENTRY_BYTES);
  entries.forEach(({ producerId, firstOffset, lastOffset, lastStableOffset }, index) =>
    [producerId, firstOffset, lastOffset, lastStableOffset].forEach((value, field) =>
      writeInt64(bytes, value, index * ENTRY_BYTES + 2 + field * 8),
    ),
  );
  return bytes;
}

/** Undefined for bytes that cannot be the index of the segment at `baseOffset`. */
export function decodeAborted(bytes: Buffer, baseOffset: number): AbortedTransaction[] | undefined {
  if (bytes.length % ENTRY_BYTES !== 0) return undefined;
  const entries: AbortedTransaction[] = [];
  for (let at = 0; at < bytes.length; at += ENTRY_BYTES) {
    const entry = {
      producerId: readInt64(bytes, at + 2),
      firstOffset: readInt64(bytes, at + 10),
      lastOffset: readInt64(bytes, at + 18),
      lastStableOffset: readInt64(bytes, at + 26),
    };
    const inOrder =
      entry.lastOffset > Math.max(entry.firstOffset, entries.at(-1)?.lastOffset ?? baseOffset - 1);
    if (bytes.readInt16BE(at) !== 0 || !inOrder || entry.lastStableOffset > entry.lastOffset + 1)
      return undefined;
    entries.push(entry);
  }
  return entries;
}

/** Adds to `found` the entries that overlap the range, and returns whether a later segment can hold any more. */
export function collectAborted(
  entries: readonly AbortedTransaction[],
  fromOffset: number,
  toOffset: number,
  found: AbortedTransaction[],
): boolean {
  let at = lastAtMost(entries.length, (index) => entries[index]?.lastOffset, fromOffset - 1) + 1;
  for (let entry = entries[at]; entry; entry = entries[++at]) {
    if (entry.firstOffset < toOffset) found.push(entry);
    if (entry.lastStableOffset >= toOffset) return false;
  }
  return true;
}

/** Finds the transaction whose records a batch holds, among these, which are in the order of their markers. */
export function abortOf(
  aborted: readonly AbortedTransaction[],
): (header: BatchHeader) => AbortedTransaction | undefined {
  const byProducer = new Map<number, AbortedTransaction[]>();
  for (const entry of aborted) {
    const own = byProducer.get(entry.producerId);
    if (own) own.push(entry);
    else byProducer.set(entry.producerId, [entry]);
  }
  return ({ attributes, producerId, baseOffset }) => {
    const own = attributes & ATTRIBUTE.transactional ? byProducer.get(producerId) : undefined;
    const latest = own?.[lastAtMost(own.length, (index) => own[index]?.firstOffset, baseOffset)];
    return latest && baseOffset < latest.lastOffset ? latest : undefined;
  };
}
