import { encodeBatches } from '../../log/batch/encode.js';
import { MAX_TIMESTAMP } from '../../log/batch/header.js';
import { allocateBatchMemory } from '../../log/batch/memory.js';
import { FatalError } from '../../sdk/index.js';
import type { Partitioner, Producer, ProducerOptions, SerializedRecord } from '../client.js';
import { defaultPartitioner } from '../partitioner.js';
import type { BrokerLink, Chunk, TopicLimits } from './link.js';

/** Readers take whole batches, so they stay about this small however much a topic would allow. */
const TARGET_BATCH_BYTES = 1024 * 1024;

/** Spares a busy producer a round trip for each send. The broker checks topic ids and sizes itself, so stale limits harm nothing. */
const LIMITS_FRESH_MS = 100;

interface Route {
  readonly limits: TopicLimits;
  readonly partitioner: Partitioner;
  readonly partitions: Map<number, SerializedRecord[]>;
}

/** Partitions and encodes on the caller's thread, so that the broker gets ready batches. */
export class EmbeddedProducer implements Producer {
  readonly #link: Pick<BrokerLink, 'prepareTopics' | 'append'>;
  readonly #options: ProducerOptions;
  readonly #partitioners = new Map<string, Partitioner>();
  #known: { at: number; topics: TopicLimits[] } = { at: -Infinity, topics: [] };
  /** Settles when the latest send has been handed to the link. Once rejected, it fails all that follow. */
  #handedOver: Promise<unknown> = Promise.resolve();

  constructor(link: Pick<BrokerLink, 'prepareTopics' | 'append'>, options: ProducerOptions) {
    this.#link = link;
    this.#options = options;
  }

  async send(
    records: readonly SerializedRecord[],
    positions: readonly SerializedRecord[] = [],
  ): Promise<void> {
    const handedOver = this.#handedOver.then(async () => {
      const names = new Set<string>();
      for (const { topic } of records) names.add(topic);
      for (const { topic } of positions) names.add(topic);
      const topics = await this.#limitsOf([...names]);
      return { durable: this.#link.append(this.#encode(records, topics), this.#encode(positions, topics)) };
    });
    this.#handedOver = handedOver;
    const { durable } = await handedOver;
    await durable;
  }

  async copied(): Promise<void> {
    await this.#handedOver.catch(() => {});
  }

  async #limitsOf(names: readonly string[]): Promise<TopicLimits[]> {
    const isFresh = performance.now() - this.#known.at < LIMITS_FRESH_MS;
    if (isFresh && names.every((name) => this.#known.topics.some((topic) => topic.name === name)))
      return this.#known.topics;
    const topics = await this.#link.prepareTopics(
      names.map((name) => ({ name, spec: this.#options.topicSpec?.(name) })),
    );
    this.#known = { at: performance.now(), topics };
    return topics;
  }

  #encode(records: readonly SerializedRecord[], topics: readonly TopicLimits[]): Chunk[] {
    const routes = new Map(topics.map((limits): [string, Route] => [limits.name, this.#route(limits)]));
    for (const record of records) {
      const route = routes.get(record.topic);
      if (!route) throw new Error(`topic "${record.topic}" was not prepared`);
      const partition = partitionFor(record, route);
      const members = route.partitions.get(partition);
      if (members) members.push(record);
      else route.partitions.set(partition, [record]);
    }
    return [...routes.values()].flatMap(({ limits, partitions }) =>
      [...partitions].map(([partition, members]) => ({
        topic: limits.name,
        topicId: limits.id,
        partition,
        bytes: encodeBatches(
          members,
          Math.min(limits.maxBatchBytes, TARGET_BATCH_BYTES),
          limits.codec,
          allocateBatchMemory,
        ),
      })),
    );
  }

  #route(limits: TopicLimits): Route {
    const partitioner =
      this.#partitioners.get(limits.name) ?? (this.#options.partitioner ?? defaultPartitioner)();
    this.#partitioners.set(limits.name, partitioner);
    return { limits, partitioner, partitions: new Map() };
  }
}

function partitionFor(record: SerializedRecord, { limits, partitioner }: Route): number {
  const { name, partitionCount, compacted } = limits;
  if (compacted && record.key === null) {
    throw new FatalError(
      `Topic "${name}" is compacted, so each record needs a key. Give them keys, or set its cleanup.policy to delete.`,
    );
  }
  if (!Number.isSafeInteger(record.timestamp) || record.timestamp < 0 || record.timestamp > MAX_TIMESTAMP) {
    throw new FatalError(
      `A record for topic "${name}" has the timestamp ${record.timestamp}; it must be whole milliseconds since 1970.`,
    );
  }
  const partition = record.partition ?? partitioner(record, partitionCount);
  if (Number.isInteger(partition) && partition >= 0 && partition < partitionCount) return partition;
  throw new FatalError(
    `Topic "${name}" has partitions 0 to ${partitionCount - 1}, and no partition ${partition}.`,
  );
}
