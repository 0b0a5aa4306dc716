import { encodeBatches } from '../../log/batch/encode.js';
import { allocateBatchMemory } from '../../log/batch/memory.js';
import { BadRecordError, FatalError } from '../../sdk/index.js';
import type {
  Partitioner,
  Producer,
  ProducerOptions,
  Refused,
  SerializedRecord,
  TransactionStep,
} from '../client.js';
import { defaultPartitioner } from '../partitioner.js';
import type { BrokerLink, Chunk, TopicLimits } from './link.js';
import { type Admission, refusalOf } from './refusals.js';

/** Readers take whole batches, so they stay about this small however much a topic would allow. */
const TARGET_BATCH_BYTES = 1024 * 1024;

/** Spares a busy producer a round trip for each send. The broker checks topic ids and sizes itself, so stale limits harm nothing. */
const LIMITS_FRESH_MS = 100;

type LimitsByTopic = ReadonlyMap<string, TopicLimits>;

interface Route extends Admission {
  readonly partitioner: Partitioner;
  readonly partitions: Map<number, SerializedRecord[]>;
}

/** Partitions and encodes on the caller's thread, so that the broker gets ready batches. */
export class LinkProducer implements Producer {
  readonly #link: Pick<BrokerLink, 'prepareTopics' | 'append'>;
  readonly #options: ProducerOptions;
  readonly #partitioners = new Map<string, Partitioner>();
  #known: { at: number; topics: LimitsByTopic } = { at: -Infinity, topics: new Map() };
  /** Settles when the latest send has been handed to the link. Once rejected, it fails all that follow. */
  #handedOver: Promise<unknown> = Promise.resolve();

  constructor(link: Pick<BrokerLink, 'prepareTopics' | 'append'>, options: ProducerOptions) {
    this.#link = link;
    this.#options = options;
  }

  /** Not async: a waiting call would keep its records alive until they are durable, through many collections. */
  send(
    records: readonly SerializedRecord[],
    positions: readonly SerializedRecord[] = [],
    step: TransactionStep = 'commit',
  ): Promise<void> {
    const handedOver = this.#handedOver.then(async () => {
      const topics = await this.#limitsOf(records, positions);
      const refused: Refused[] = [];
      const chunks = this.#encode(records, topics, this.#options.onRefused && refused);
      const positionChunks = this.#encode(positions, topics, undefined, {});
      const substitutes = refused.length > 0 ? (this.#options.onRefused?.(refused) ?? []) : [];
      if (substitutes.length === 0) return { durable: this.#link.append(chunks, positionChunks, step) };
      const substituteChunks = this.#encode(substitutes, await this.#limitsOf(substitutes));
      // Appended apart, since an append writes its chunks side by side and these may share a partition with the rest.
      const appends = [
        this.#link.append(chunks, [], 'continue'),
        this.#link.append(substituteChunks, positionChunks, step),
      ];
      return { durable: Promise.all(appends) };
    });
    this.#handedOver = handedOver;
    return handedOver.then(untilDurable);
  }

  async copied(): Promise<void> {
    await this.#handedOver.catch(() => {});
  }

  async #limitsOf(...lists: (readonly SerializedRecord[])[]): Promise<LimitsByTopic> {
    const distinct = new Set<string>();
    let last: string | undefined;
    for (const records of lists)
      for (const { topic } of records) if (topic !== last) distinct.add((last = topic));
    const names = [...distinct];
    const isFresh = performance.now() - this.#known.at < LIMITS_FRESH_MS;
    if (isFresh && names.every((name) => this.#known.topics.has(name))) return this.#known.topics;
    const prepared = await this.#link.prepareTopics(
      names.map((name) => ({ name, spec: this.#options.topicSpec?.(name) })),
    );
    const topics = new Map(prepared.map((limits) => [limits.name, limits]));
    this.#known = { at: performance.now(), topics };
    return topics;
  }

  /** Without `refused` to note it in, a record that its topic will not take is fatal. */
  #encode(
    records: readonly SerializedRecord[],
    topics: LimitsByTopic,
    refused?: Refused[],
    options = this.#options,
  ): Chunk[] {
    const routes = new Map<string, Route>();
    let route: Route | undefined;
    for (const record of records) {
      if (route?.limits.name !== record.topic) route = routes.get(record.topic);
      if (!route) routes.set(record.topic, (route = this.#route(record.topic, topics, options)));
      const refusal = refusalOf(record, route);
      if (refusal !== undefined) {
        if (!refused) throw new FatalError(refusal);
        refused.push({ record, error: new BadRecordError(refusal) });
        continue;
      }
      const partition = partitionFor(record, route);
      const members = route.partitions.get(partition);
      if (members) members.push(record);
      else route.partitions.set(partition, [record]);
    }
    const batchBytes = Math.min(options.batchBytes ?? Infinity, TARGET_BATCH_BYTES);
    return [...routes.values()].flatMap(({ limits, codec, partitions }) =>
      [...partitions].map(([partition, members]) => ({
        topic: limits.name,
        topicId: limits.id,
        partition,
        bytes: encodeBatches(members, Math.min(limits.maxBatchBytes, batchBytes), codec, allocateBatchMemory),
      })),
    );
  }

  #route(topic: string, topics: LimitsByTopic, options: ProducerOptions): Route {
    const limits = topics.get(topic);
    if (!limits) throw new Error(`topic "${topic}" was not prepared`);
    const partitioner = this.#partitioners.get(topic) ?? options.partitioner?.(topic) ?? defaultPartitioner();
    this.#partitioners.set(topic, partitioner);
    return {
      limits,
      partitioner,
      codec: limits.codec ?? options.compression ?? 'none',
      maxRecordBytes: options.maxRecordBytes?.(topic) ?? Infinity,
      admitsNoTime: options.admitsNoTime,
      partitions: new Map(),
    };
  }
}

/** Not a closure of `send`, which would share the records with the others there and keep them while it waits. */
async function untilDurable({ durable }: { durable: Promise<unknown> }): Promise<void> {
  await durable;
}

function partitionFor(record: SerializedRecord, { limits, partitioner }: Route): number {
  const { name, partitionCount } = limits;
  const partition = record.partition ?? partitioner(record, partitionCount);
  if (Number.isInteger(partition) && partition >= 0 && partition < partitionCount) return partition;
  throw new FatalError(
    `Topic "${name}" has partitions 0 to ${partitionCount - 1}, and no partition ${partition}.`,
  );
}
