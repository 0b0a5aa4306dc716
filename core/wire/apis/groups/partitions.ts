import type { Broker } from '../../../broker/broker.js';
import { BrokerError } from '../../../broker/errors.js';
import type { Topic } from '../../../broker/topic.js';
import { clientTopic } from '../../client-topics.js';

/** The topic, if it has this partition. One that is offline will do, since offsets are kept elsewhere. */
export function topicWith(broker: Broker, name: string, partition: number): Topic {
  const topic = clientTopic(broker, name, 'read');
  if (!topic.partitions[partition]) throw new BrokerError('UNKNOWN_TOPIC_OR_PARTITION');
  return topic;
}

/** Each partition once, so that a request that repeats itself cannot ask for a huge response. */
export function byTopic(
  lists: Iterable<readonly [topic: string, partitions: readonly number[]]>,
): Map<string, Set<number>> {
  const topics = new Map<string, Set<number>>();
  for (const [name, partitions] of lists) {
    const all = topics.get(name) ?? new Set();
    for (const partition of partitions) all.add(partition);
    topics.set(name, all);
  }
  return topics;
}
