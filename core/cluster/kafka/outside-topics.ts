import { randomUUID } from 'node:crypto';
import kafkajs, { type Admin, type Kafka, type KafkaMessage, type Producer } from 'kafkajs';
import { FatalError, type Header, messageOf, type RawConfig, type StoredRecord } from '../../sdk/index.js';
import type { Slot } from '../assignment.js';
import { kafkaFrom } from './plain-kafkajs.js';

/** The settings that say how much of a topic is kept, and how large its records may be. */
const CARRIED = [
  'cleanup.policy',
  'retention.ms',
  'retention.bytes',
  'delete.retention.ms',
  'max.message.bytes',
];
const READ_SILENCE_MS = 60_000;

export interface OutsidePartition extends Slot {
  readonly startOffset: number;
  readonly endOffset: number;
}

/** The topics of a Kafka cluster that is not ours, for moving connectors from it and back. */
export class OutsideTopics {
  readonly #kafka: Kafka;
  readonly #admin: Admin;
  readonly #address: string;
  #producer: Producer | undefined;

  private constructor(kafka: Kafka, address: string) {
    this.#kafka = kafka;
    this.#admin = kafka.admin();
    this.#address = address;
  }

  static async open(properties: RawConfig): Promise<OutsideTopics> {
    const topics = new OutsideTopics(await kafkaFrom(properties), properties['bootstrap.servers'] ?? '');
    await topics.#doing('connecting', () => topics.#admin.connect());
    return topics;
  }

  names(): Promise<string[]> {
    return this.#doing('listing topics', () => this.#admin.listTopics());
  }

  async partitions(topic: string): Promise<OutsidePartition[]> {
    const found = await this.#doing(`asking about ${topic}`, () => this.#admin.fetchTopicOffsets(topic));
    return found
      .map(({ partition, low, high }) => ({
        topic,
        partition,
        startOffset: Number(low),
        endOffset: Number(high),
      }))
      .sort((a, b) => a.partition - b.partition);
  }

  async config(topic: string): Promise<RawConfig> {
    const resource = { type: kafkajs.ConfigResourceTypes.TOPIC, name: topic, configNames: CARRIED };
    const { resources } = await this.#doing(`asking about ${topic}`, () =>
      this.#admin.describeConfigs({ resources: [resource], includeSynonyms: false }),
    );
    const chosen = resources
      .flatMap(({ configEntries }) => configEntries)
      .filter(({ isDefault }) => !isDefault);
    return Object.fromEntries(chosen.map(({ configName, configValue }) => [configName, configValue]));
  }

  async create(topic: string, partitions: number): Promise<void> {
    await this.#doing(`creating ${topic}`, () =>
      this.#admin.createTopics({ topics: [{ topic, numPartitions: partitions }] }),
    );
  }

  /** Hands over the committed records from `from` up to `to`, a fetch at a time. */
  read(
    { topic, partition }: Slot,
    from: number,
    to: number,
    take: (records: StoredRecord[]) => Promise<void>,
  ): Promise<void> {
    // It commits nothing, so the group is gone when it leaves.
    const consumer = this.#kafka.consumer({
      groupId: `headrace-cutover-${randomUUID()}`,
      maxWaitTimeInMs: 200,
      allowAutoTopicCreation: false,
    });
    let silence: NodeJS.Timeout | undefined;
    const reading = new Promise<void>((resolve, reject) => {
      silence = setTimeout(
        () => reject(new Error(`nothing came before offset ${to}; is a transaction still open?`)),
        READ_SILENCE_MS,
      );
      consumer.on(consumer.events.CRASH, ({ payload }) => reject(payload.error));
      // This comes also for a fetch that held only markers or aborted records.
      consumer.on(consumer.events.END_BATCH_PROCESS, ({ payload }) => {
        if (payload.partition !== partition) return;
        silence?.refresh();
        if (Number(payload.lastOffset) >= to - 1) resolve();
      });
      const start = async (): Promise<void> => {
        await consumer.subscribe({ topics: [topic], fromBeginning: false });
        await consumer.run({
          autoCommit: false,
          async eachBatch({ batch }) {
            const records = batch.messages
              .map(storedRecord)
              .filter(({ offset }) => offset >= from && offset < to);
            if (batch.partition === partition && records.length > 0) await take(records).catch(reject);
          },
        });
        consumer.seek({ topic, partition, offset: String(from) });
      };
      start().catch(reject);
    });
    return this.#doing(`reading ${topic}-${partition}`, () => reading).finally(() => {
      clearTimeout(silence);
      return consumer.disconnect();
    });
  }

  append({ topic, partition }: Slot, records: readonly StoredRecord[]): Promise<void> {
    return this.#doing(`writing to ${topic}-${partition}`, async () => {
      this.#producer ??= this.#kafka.producer({
        idempotent: true,
        createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
        retry: { retries: 4 },
      });
      await this.#producer.connect();
      const messages = records.map(({ key, value, timestamp, headers }) => ({
        partition,
        key,
        value,
        timestamp: String(timestamp),
        headers: grouped(headers),
      }));
      await this.#producer.send({ topic, acks: -1, messages });
    });
  }

  async close(): Promise<void> {
    await Promise.all([this.#admin.disconnect(), this.#producer?.disconnect()]);
  }

  async #doing<T>(what: string, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (cause) {
      if (cause instanceof FatalError) throw cause;
      throw new FatalError(`Kafka at ${this.#address}, ${what}: ${messageOf(cause)}`, { cause });
    }
  }
}

function storedRecord({ offset, timestamp, key, value, headers = {} }: KafkaMessage): StoredRecord {
  const flat = Object.entries(headers).flatMap(([name, values]) =>
    [values].flat().map((each): Header => ({
      key: name,
      value: each === undefined || each === null ? null : Buffer.from(each),
    })),
  );
  return { offset: Number(offset), timestamp: Number(timestamp), key, value, headers: flat };
}

/** kafkajs writes a null value as null, though its types do not say so. */
function grouped(headers: readonly Header[]): Record<string, Buffer[]> {
  const byKey = new Map<string, (Buffer | null)[]>();
  for (const { key, value } of headers)
    byKey.set(key, [...(byKey.get(key) ?? []), value && Buffer.from(value)]);
  return Object.fromEntries(byKey) as Record<string, Buffer[]>;
}
