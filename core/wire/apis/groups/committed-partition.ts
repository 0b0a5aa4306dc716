import { BrokerError } from '../../../broker/errors.js';
import type { OffsetCommit } from '../../../broker/groups/offsets.js';
import type { Context } from '../../api.js';
import { topicWith } from './partitions.js';

interface CommittedPartition {
  readonly partitionIndex: number;
  readonly committedOffset: number;
  readonly committedMetadata: string | null;
}

/** Checks one partition of a commit, whether or not that is in a transaction. */
export function commitOf(name: string, asked: CommittedPartition, { broker }: Context): OffsetCommit {
  const { partitionIndex: partition, committedOffset: offset, committedMetadata: metadata } = asked;
  const topic = topicWith(broker, name, partition);
  // It would be stored rounded, and no log gets that far.
  if (!Number.isSafeInteger(offset)) throw new BrokerError('OFFSET_OUT_OF_RANGE');
  if (!metadata) return { topic, partition, offset };
  if (metadata.length > broker.groups.limits['offset.metadata.max.bytes']) {
    throw new BrokerError('OFFSET_METADATA_TOO_LARGE');
  }
  return { topic, partition, offset, metadata };
}
