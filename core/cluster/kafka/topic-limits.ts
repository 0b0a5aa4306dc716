import { CODEC_NAMES } from '../../log/batch/compression.js';
import { type RawConfig, splitList } from '../../sdk/index.js';
import type { TopicSpec } from '../client.js';
import { RefusedError } from '../cluster.js';
import type { TopicLimits } from '../link/link.js';
import type { Patience } from './brokers.js';
import type { Client } from './client.js';
import { topicConfigs } from './configs.js';
import { KafkaError } from './errors.js';
import type { TopicLayout } from './metadata.js';
import { createTopic } from './topic-changes.js';

/** Kafka's default, for a login that may not see a topic's settings. */
const MAX_MESSAGE_BYTES = 1_048_588;

export interface WantedTopic {
  readonly name: string;
  readonly spec: TopicSpec | undefined;
}

function limitsOf({ name, id, partitions }: TopicLayout, config: RawConfig = {}): TopicLimits {
  const maxMessageBytes = Number(config['max.message.bytes'] ?? MAX_MESSAGE_BYTES);
  const codec = config['compression.type'];
  return {
    name,
    id,
    partitionCount: partitions.length,
    maxBatchBytes: Math.min(maxMessageBytes, Number(config['segment.bytes'] ?? Infinity)),
    maxMessageBytes,
    compacted: splitList(config['cleanup.policy'] ?? '').includes('compact'),
    codec: codec === 'uncompressed' ? 'none' : CODEC_NAMES.find((each) => each === codec),
  };
}

/** What a producer must know of its topics. A topic's settings are as fresh as its layout. */
export class WritableTopics {
  readonly #client: Client;
  readonly #limits = new WeakMap<TopicLayout, TopicLimits>();

  constructor(client: Client) {
    this.#client = client;
  }

  /** Makes the topics that are missing: by their specs, or else by asking the cluster to, as Kafka's producer does. */
  prepare(wanted: readonly WantedTopic[], patience: Patience): Promise<TopicLimits[]> {
    const { brokers, metadata } = this.#client;
    const names = wanted.map(({ name }) => name);
    return brokers.persist(patience, async () => {
      const known = await metadata.topics(names);
      const missing = wanted.filter(({ name }) => !known.has(name));
      for (const { name, spec } of missing) await this.#create(name, spec, patience);
      const found = missing.length > 0 ? await metadata.topics(names) : known;
      const layouts = names.map((name) => {
        const layout = found.get(name);
        if (layout) return layout;
        throw new KafkaError(
          'UNKNOWN_TOPIC_OR_PARTITION',
          `There is no topic "${name}", and the cluster has not made it: is auto.create.topics.enable false? Make it with: headrace topics create ${name}`,
        );
      });
      const unread = layouts.filter((layout) => !this.#limits.has(layout));
      const configs = await topicConfigs(
        this.#client,
        unread.map(({ name }) => name),
      );
      return layouts.map((layout) => {
        const limits = this.#limits.get(layout) ?? limitsOf(layout, configs.get(layout.name)?.effective);
        this.#limits.set(layout, limits);
        return limits;
      });
    });
  }

  async #create(name: string, spec: TopicSpec | undefined, patience: Patience): Promise<void> {
    if (!spec) return void (await this.#client.metadata.refresh([name], { create: true }));
    await createTopic(this.#client, name, spec, patience).catch((error: unknown) => {
      if (!(error instanceof RefusedError && error.kind === 'conflict')) throw error;
    });
  }
}
