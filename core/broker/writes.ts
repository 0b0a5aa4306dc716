import { ATTRIBUTE, type Batch, checkCrc, MAX_BATCH_BYTES, restamp } from '../log/batch/header.js';
import { ProducerError } from '../log/errors.js';
import type { Appended } from '../log/partition-log.js';
import { messageOf } from '../sdk/index.js';
import { admitted, clientBatch } from './client-batch.js';
import type { DiskBudget } from './disk-budget.js';
import { BrokerError, isRefusal } from './errors.js';
import type { Topic } from './topic.js';
import { isInternalTopic } from './topic-rules.js';
import type { TransactionCoordinator } from './transactions/coordinator.js';

export interface ProduceOptions {
  readonly transactionalId?: string | null;
  /** -1 is "all". */
  readonly acks?: number;
}

/** The two ways into a topic: from a Kafka client, and from our own producers. Neither waits before it joins the log's queue. */
export class Writes {
  readonly #budget: DiskBudget;
  readonly #transactions: TransactionCoordinator;

  constructor(budget: DiskBudget, transactions: TransactionCoordinator) {
    this.#budget = budget;
    this.#transactions = transactions;
  }

  async fromClient(
    topic: Topic,
    partition: number,
    bytes: Buffer,
    options: ProduceOptions,
  ): Promise<Appended> {
    const log = topic.log(partition);
    if (isInternalTopic(topic.name)) {
      throw new BrokerError(
        'INVALID_TOPIC_EXCEPTION',
        `Topic "${topic.name}" is internal, and takes no records from clients.`,
      );
    }
    const now = log.home.storage.now();
    const sent = clientBatch(bytes);
    if (sent.header.attributes & ATTRIBUTE.transactional)
      this.#checkTransaction(topic, partition, sent, options);
    if (sent.header.producerId >= 0) log.producers.expect(sent.header, now);
    if (options.acks === -1) checkReplicas(topic);
    const batch = stamped(topic, admitted(topic, sent, now), now);
    try {
      return await this.#budget.spend(bytes.length, () => log.append([batch]));
    } catch (error) {
      throw error instanceof ProducerError ? new BrokerError(error.code, error.message) : error;
    }
  }

  async fromWorker(topic: Topic, partition: number, batches: readonly Batch[]): Promise<Appended> {
    const log = topic.log(partition);
    const limit = topic.settings['max.message.bytes'];
    checkReplicas(topic);
    let size = 0;
    for (const { bytes } of batches) {
      if (bytes.length > limit)
        throw new BrokerError('MESSAGE_TOO_LARGE', tooLargeFor(topic.name, bytes.length, limit));
      checkCrc(bytes);
      size += bytes.length;
    }
    const now = log.home.storage.now();
    const append = (): Promise<Appended> => log.append(batches.map((batch) => stamped(topic, batch, now)));
    return isInternalTopic(topic.name) ? append() : this.#budget.spend(size, append);
  }

  #checkTransaction(
    topic: Topic,
    partition: number,
    { header }: Batch,
    { transactionalId }: ProduceOptions,
  ): void {
    if (!transactionalId) {
      throw new BrokerError(
        'TRANSACTIONAL_ID_AUTHORIZATION_FAILED',
        'A transactional batch came without a transactional id.',
      );
    }
    const { producerId, producerEpoch } = header;
    try {
      this.#transactions.checkWrite({ transactionalId, producerId, producerEpoch }, topic, partition);
    } catch (error) {
      // Only a coordinator says PRODUCER_FENCED. This code lets the client abort and ask one.
      throw isRefusal(error, 'PRODUCER_FENCED')
        ? new BrokerError('INVALID_PRODUCER_EPOCH', messageOf(error))
        : error;
    }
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

export function tooLargeFor(topic: string, bytes: number, limit: number): string {
  const cure = `headrace topics alter ${topic} --config max.message.bytes=${Math.min(2 * bytes, MAX_BATCH_BYTES)}`;
  return `A record takes ${bytes} bytes, and max.message.bytes of topic "${topic}" is ${limit}. Raise it: ${cure}`;
}
