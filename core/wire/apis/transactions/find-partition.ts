import { BrokerError, ERROR_CODES } from '../../../broker/errors.js';
import type { Topic } from '../../../broker/topic.js';
import type { Context } from '../../api.js';
import { clientTopic, type Intent } from '../../client-topics.js';

/** The topic, if a client may use this partition of it so; otherwise the error code. An offline partition will do. */
export function findPartition(
  { broker }: Context,
  name: string,
  partition: number,
  intent: Intent,
): Topic | number {
  try {
    const topic = clientTopic(broker, name, intent);
    return topic.partitions[partition] ? topic : ERROR_CODES.UNKNOWN_TOPIC_OR_PARTITION;
  } catch (error) {
    if (!(error instanceof BrokerError)) throw error;
    return ERROR_CODES[error.code];
  }
}
