import type { Subscription } from './client.js';

/** The worker's state, as in Kafka Connect: three compacted topics of one partition each. */
export const CONFIGS_TOPIC = '__connect_configs';
export const POSITIONS_TOPIC = '__connect_offsets';
export const STATUS_TOPIC = '__connect_status';

export function subscribes(subscription: Subscription, topic: { name: string; internal: boolean }): boolean {
  if (topic.internal) return false;
  return 'topics' in subscription
    ? subscription.topics.includes(topic.name)
    : subscription.pattern.test(topic.name);
}
