import type { TopicClient } from '../client.js';
import { LinkConsumer } from './consumer.js';
import type { BrokerLink } from './link.js';
import { LinkProducer } from './producer.js';

/** The task's half of either back end. A link serves one consumer. */
export function linkClient(link: BrokerLink): TopicClient {
  return {
    producer: (options) => new LinkProducer(link, options),
    async consumer(options) {
      await link.subscribe(options);
      return new LinkConsumer(link, options.maxRecords);
    },
    partitionCount: (topic) => link.partitionCount(topic),
  };
}
