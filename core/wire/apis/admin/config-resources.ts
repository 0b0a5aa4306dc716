import type { Broker } from '../../../broker/broker.js';
import { BrokerError } from '../../../broker/errors.js';
import type { Topic } from '../../../broker/topic.js';
import { clientTopic } from '../../client-topics.js';
import { type Decoded, int8, string } from '../../codec/index.js';

export const [TOPIC_RESOURCE, BROKER_RESOURCE] = [2, 4];

/** Something that has settings. */
export const resource = { resourceType: int8, resourceName: string };

export type Resource = Decoded<typeof resource>;

export function resourceKey({ resourceType, resourceName }: Resource): string {
  return `${resourceType} ${resourceName}`;
}

export function topicToAlter(broker: Broker, { resourceType, resourceName }: Resource): Topic {
  if (resourceType === TOPIC_RESOURCE) return clientTopic(broker, resourceName, 'write');
  const message =
    "Only a topic's settings change while the broker runs. Set the others in the worker config.";
  throw new BrokerError('INVALID_REQUEST', message);
}
