import { BrokerError } from '../../../broker/errors.js';
import type { PartitionLog } from '../../../log/partition-log.js';
import { clientTopic } from '../../client-topics.js';
import { type Context, LEADER_EPOCH } from '../../context.js';

export const READ_COMMITTED = 1;

/** The log that a reader names, given the leader epoch that it believes in, or -1. */
export function leaderLog(
  { broker }: Context,
  topic: string,
  partition: number,
  leaderEpoch: number,
): PartitionLog {
  const log = clientTopic(broker, topic, 'read').log(partition);
  if (leaderEpoch > LEADER_EPOCH) throw new BrokerError('UNKNOWN_LEADER_EPOCH');
  return log;
}
