import type { Broker } from '../broker/broker.js';
import { BrokerError } from '../broker/errors.js';
import type { Topic } from '../broker/topic.js';
import { isInternalTopic, topicNameProblem } from '../broker/topic-rules.js';

/** Connectors' configs hold their passwords. */
const HIDDEN_TOPIC = '__connect_configs';

/** To write is to produce to, make, alter, cut or delete. */
export type Intent = 'read' | 'write';

/** Throws unless a client may use this name so, whether or not there is such a topic. */
export function checkTopicName(name: string, intent: Intent): void {
  const problem = topicNameProblem(name);
  if (problem) throw new BrokerError('INVALID_TOPIC_EXCEPTION', problem);
  if (name === HIDDEN_TOPIC) {
    throw new BrokerError('TOPIC_AUTHORIZATION_FAILED', `Topic "${name}" is not served on the Kafka port.`);
  }
  if (intent === 'write' && isInternalTopic(name)) {
    throw new BrokerError(
      'INVALID_TOPIC_EXCEPTION',
      `Topic "${name}" is internal: clients may only read it.`,
    );
  }
}

/** How every handler finds a topic that a client names. `broker.topics` knows nothing of what clients may do. */
export function clientTopic(broker: Broker, name: string, intent: Intent): Topic {
  checkTopicName(name, intent);
  const topic = broker.topics.find(name);
  if (!topic) throw new BrokerError('UNKNOWN_TOPIC_OR_PARTITION', `There is no topic "${name}".`);
  return topic;
}

export function clientTopicById(broker: Broker, id: string, intent: Intent): Topic {
  const topic = clientTopics(broker).find((candidate) => candidate.id === id);
  if (!topic) throw new BrokerError('UNKNOWN_TOPIC_ID', `No topic has the id ${id}.`);
  return clientTopic(broker, topic.name, intent);
}

/** Every topic that a client may know of. */
export function clientTopics(broker: Broker): Topic[] {
  return broker.topics.all().filter(({ name }) => name !== HIDDEN_TOPIC);
}
