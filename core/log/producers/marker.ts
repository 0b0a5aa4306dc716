import { decodeBatch } from '../batch/decode.js';
import { encodeInTransaction, type ProducerIdentity } from '../batch/encode.js';
import { ATTRIBUTE, type Batch } from '../batch/header.js';

/** In the order of their numbers in a marker's key. */
const OUTCOMES = ['abort', 'commit'] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** The control batch that ends a producer's transaction in one partition. */
export function encodeMarker(producer: ProducerIdentity, outcome: Outcome, timestamp: number): Batch {
  // The key is a version and the outcome. The value is a version and the coordinator's epoch, which stays 0.
  const key = Buffer.from([0, 0, 0, OUTCOMES.indexOf(outcome)]);
  return encodeInTransaction(
    [{ timestamp, key, value: Buffer.alloc(6), headers: [] }],
    producer,
    ATTRIBUTE.control,
  );
}

/** Undefined for a batch that is not a marker. */
export function outcomeOf(batch: Batch): Outcome | undefined {
  if (!(batch.header.attributes & ATTRIBUTE.control)) return undefined;
  const key = decodeBatch(batch)[0]?.key;
  return key?.length === 4 ? OUTCOMES[key.readInt16BE(2)] : undefined;
}
