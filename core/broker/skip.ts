import { encodeGap } from '../log/batch/encode.js';
import type { PartitionLog } from '../log/partition-log.js';
import { BrokerError } from './errors.js';

/** A segment spans fewer than 2^31 offsets, so a long skip takes a file for each two steps. */
const STEP = 2 ** 30;
const MAX_SKIP = 2 ** 40;

/**
 * Leaves a gap, so that the next record gets `offset`: a topic brought from another cluster keeps its offsets.
 * Nothing else may be writing to the partition. One that held nothing starts there, once its checkpoint is saved.
 */
export async function skipTo(log: PartitionLog, offset: number): Promise<void> {
  let end = log.highWatermark;
  if (offset < end)
    throw new BrokerError(
      'OFFSET_OUT_OF_RANGE',
      `The partition is past offset ${offset}: it ends at ${end}.`,
    );
  if (offset - end > MAX_SKIP)
    throw new BrokerError('OFFSET_OUT_OF_RANGE', `A partition can skip at most ${MAX_SKIP} offsets.`);
  const wasEmpty = log.startOffset === end;
  while (end < offset)
    end = (await log.append([encodeGap(Math.min(STEP, offset - end), log.home.storage.now())])).endOffset;
  await log.durable(end);
  if (wasEmpty) log.deleteBefore(offset);
}
