import { ATTRIBUTE, type Batch, checkCrc, MAX_BATCH_BYTES, restamp } from '../log/batch/header.js';
import type { Appended } from '../log/partition-log.js';
import { checkClientBatch } from './client-batch.js';
import type { DiskBudget } from './disk-budget.js';
import { BrokerError } from './errors.js';
import type { Topic } from './topic.js';
import { isInternalTopic } from './topic-rules.js';

export interface ProduceOptions {
  readonly transactionalId?: string | null;
  /** -1 is "all". */
  readonly acks?: number;
}

export interface Produced extends Appended {
  /** -1 unless the topic's message.timestamp.type is LogAppendTime. */
  readonly logAppendTime: number;
}

/** The two ways into a topic: from a Kafka client, and from our own producers. Neither waits before it joins the log's queue. */
export class Writes {
  readonly #budget: DiskBudget;
  readonly #now: () => number;

  constructor(budget: DiskBudget, now: () => number) {
    this.#budget = budget;
    this.#now = now;
  }

  async fromClient(
    topic: Topic,
    partition: number,
    bytes: Buffer,
    options: ProduceOptions,
  ): Promise<Produced> {
    const log = topic.log(partition);
    if (isInternalTopic(topic.name)) {
      throw new BrokerError(
        'INVALID_TOPIC_EXCEPTION',
        `Topic "${topic.name}" is internal, and takes no records from clients.`,
      );
    }
    if (options.acks === -1) checkReplicas(topic);
    const now = this.#now();
    const batch = stamped(topic, checkClientBatch(topic, bytes, now), now);
    const appended = await this.#budget.spend(bytes.length, () => log.append([batch]));
    return { ...appended, logAppendTime: batch.header.attributes & ATTRIBUTE.logAppendTime ? now : -1 };
  }

  async fromWorker(topic: Topic, partition: number, batches: readonly Batch[]): Promise<Appended> {
    const log = topic.log(partition);
    const limit = topic.settings['max.message.bytes'];
    checkReplicas(topic);
    let size = 0;
    for (const { bytes } of batches) {
      if (bytes.length > limit) {
        const cure = `headrace topics alter ${topic.name} --config max.message.bytes=${Math.min(2 * bytes.length, MAX_BATCH_BYTES)}`;
        const message = `A record takes ${bytes.length} bytes, and max.message.bytes of topic "${topic.name}" is ${limit}. Raise it: ${cure}`;
        throw new BrokerError('MESSAGE_TOO_LARGE', message);
      }
      checkCrc(bytes);
      size += bytes.length;
    }
    const now = this.#now();
    const append = (): Promise<Appended> => log.append(batches.map((batch) => stamped(topic, batch, now)));
    return isInternalTopic(topic.name) ? append() : this.#budget.spend(size, append);
  }
}

function checkReplicas({ name, settings }: Topic): void {
  const wanted = settings['min.insync.replicas'];
  if (wanted === 1) return;
  const cure = `Use a Kafka cluster, or: headrace topics alter ${name} --config min.insync.replicas=1`;
  const message = `min.insync.replicas of topic "${name}" is ${wanted}, and the embedded broker keeps one copy. ${cure}`;
  throw new BrokerError('NOT_ENOUGH_REPLICAS', message);
}

function stamped({ settings }: Topic, batch: Batch, now: number): Batch {
  if (settings['message.timestamp.type'] === 'CreateTime') return batch;
  return restamp(batch, now, batch.header.attributes | ATTRIBUTE.logAppendTime);
}
