import type { Slot } from '../assignment.js';
import { RefusedError } from '../cluster.js';
import { type Encodable, ZERO_UUID } from '../../wire/codec/index.js';
import { metadata } from './apis.js';
import type { Brokers, Node } from './brokers.js';
import { errorOf, failure, isKafkaError, noSuchTopic } from './errors.js';

const MAX_CACHED_TOPICS = 20_000;

export interface PartitionLayout {
  readonly leader: Node | undefined;
  readonly leaderEpoch: number;
  readonly replicas: readonly number[];
  readonly isr: readonly number[];
}

export interface TopicLayout {
  readonly name: string;
  readonly id: string;
  /** By their numbers. */
  readonly partitions: readonly PartitionLayout[];
}

export function metadataRequest(
  names: readonly string[] | null,
  allowAutoTopicCreation = false,
): Encodable<typeof metadata.request> {
  return { topics: names?.map((name) => ({ name, topicId: ZERO_UUID })) ?? null, allowAutoTopicCreation };
}

export function slotName({ topic, partition }: Slot): string {
  return `${topic}-${partition}`;
}

/** What one client knows of where topics are. */
export class Metadata {
  clusterId = '';
  readonly #brokers: Brokers;
  readonly #known = new Map<string, { readonly layout: TopicLayout; readonly at: number }>();

  constructor(brokers: Brokers) {
    this.#brokers = brokers;
  }

  /** Asks the cluster about these topics, or about all. Those that do not exist are left out. */
  async refresh(names: readonly string[] | null, { create = false } = {}): Promise<TopicLayout[]> {
    const at = performance.now();
    const response = await this.#brokers.callAny(metadata, metadataRequest(names, create));
    this.clusterId = response.clusterId ?? '';
    this.#brokers.nodes = response.brokers;
    if (names === null || this.#known.size > MAX_CACHED_TOPICS) this.#known.clear();
    const nodes = new Map(response.brokers.map((node) => [node.nodeId, node]));
    return response.topics.flatMap((topic) => {
      const name = topic.name ?? '';
      this.#known.delete(name);
      const error = errorOf(topic, `describe topic "${name}"`);
      const isIllegal = !create && isKafkaError(error, 'INVALID_TOPIC_EXCEPTION');
      if (isIllegal || isKafkaError(error, 'UNKNOWN_TOPIC_OR_PARTITION')) return [];
      if (error) throw error;
      const partitions = topic.partitions
        .toSorted((a, b) => a.partitionIndex - b.partitionIndex)
        .map((each) => ({
          leader: nodes.get(each.leaderId),
          leaderEpoch: each.leaderEpoch,
          replicas: each.replicaNodes,
          isr: each.isrNodes,
        }));
      const layout = { name, id: topic.topicId, partitions };
      this.#known.set(name, { layout, at });
      return layout;
    });
  }

  /** As `refresh`, but content with what it has heard within metadata.max.age.ms. */
  async topics(names: readonly string[]): Promise<Map<string, TopicLayout>> {
    const oldest = performance.now() - this.#brokers.settings['metadata.max.age.ms'];
    const found = new Map<string, TopicLayout>();
    const unknown: string[] = [];
    for (const name of new Set(names)) {
      const known = this.#known.get(name);
      if (known && known.at > oldest) found.set(name, known.layout);
      else unknown.push(name);
    }
    if (unknown.length > 0) for (const layout of await this.refresh(unknown)) found.set(layout.name, layout);
    return found;
  }

  /** Refuses a partition that does not exist. */
  async leaderOf(slot: Slot): Promise<{ leader: Node; topicId: string }> {
    const { topic, partition } = slot;
    let layout = (await this.topics([topic])).get(topic);
    if (layout && !layout.partitions[partition]) [layout] = await this.refresh([topic]);
    if (!layout) throw noSuchTopic(topic);
    const found = layout.partitions[partition];
    if (!found) throw new RefusedError('not-found', `Topic "${topic}" has no partition ${partition}.`);
    if (!found.leader) throw failure('LEADER_NOT_AVAILABLE', `serve ${slotName(slot)}`);
    return { leader: found.leader, topicId: layout.id };
  }

  /** After a fault, which may mean that these topics' leaders have moved. */
  doubt(names: Iterable<string>): void {
    for (const name of names) this.#known.delete(name);
    this.#brokers.askAnother();
  }
}
