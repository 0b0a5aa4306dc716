import type { TopicClient } from '../client.js';
import { EmbeddedConsumer } from './consumer.js';
import type { BrokerLink } from './link.js';
import { EmbeddedProducer } from './producer.js';

/** The task's half of the embedded back end. A link serves one consumer. */
export function embeddedClient(link: BrokerLink): TopicClient {
  return {
    producer: (options) => new EmbeddedProducer(link, options),
    async consumer(options) {
      await link.subscribe(options);
      return new EmbeddedConsumer(link, options.maxRecords);
    },
    partitionCount: (topic) => link.partitionCount(topic),
  };
}
