import type { ProducerIdentity } from '../../log/batch/encode.js';
import { TransientError } from '../../sdk/index.js';
import { slotId } from '../assignment.js';
import type { Chunk } from '../link/link.js';
import { addPartitionsToTxn, endTxn, initProducerId } from './apis.js';
import type { Coordinated, Patience } from './brokers.js';
import { byTopic, type Client } from './client.js';
import { Delivery } from './delivery.js';
import { check, errorOf, isKafkaError } from './errors.js';

export const TRANSACTION_TIMEOUT_MS = 60_000;

/** Aborts the id's open transaction, and gives it an epoch that shuts out all who held it. */
export function claim(
  { brokers }: Client,
  id: string,
  timeoutMs: number,
  patience: Patience,
): Promise<ProducerIdentity> {
  const request = { transactionalId: id, transactionTimeoutMs: timeoutMs };
  return brokers.persist(patience, () =>
    brokers.callCoordinator({ type: 'transaction', key: id }, initProducerId, request, (response) => {
      check(response, `take over the transactional id "${id}"`);
      return { producerId: response.producerId, producerEpoch: response.producerEpoch };
    }),
  );
}

/** The transactions of one claim of one transactional id, one after another. One call at a time. */
export class Transactions {
  readonly #client: Client;
  readonly #identity: ProducerIdentity & { readonly transactionalId: string };
  readonly #coordinated: Coordinated;
  readonly #timeoutMs: number;
  readonly #delivery: Delivery;
  #open: { readonly since: number; readonly slots: Set<string> } | undefined;

  constructor(client: Client, transactionalId: string, producer: ProducerIdentity, timeoutMs: number) {
    this.#client = client;
    this.#identity = { ...producer, transactionalId };
    this.#coordinated = { type: 'transaction', key: transactionalId };
    this.#timeoutMs = timeoutMs;
    this.#delivery = new Delivery(client, producer, transactionalId);
  }

  /** Begins a transaction if none is open. */
  write(chunks: readonly Chunk[], patience: Patience): Promise<void> {
    return this.#explaining(async () => {
      if (chunks.length === 0) return;
      await this.#add(chunks, patience);
      await this.#delivery.deliver(chunks, patience);
    });
  }

  end(outcome: 'commit' | 'abort', patience: Patience): Promise<void> {
    return this.#explaining(async () => {
      if (!this.#open) return;
      const { brokers } = this.#client;
      const request = { ...this.#identity, committed: outcome === 'commit' };
      const doing = `${outcome} the transaction of "${this.#identity.transactionalId}"`;
      await brokers.persist(patience, () =>
        brokers.callCoordinator(this.#coordinated, endTxn, request, (response) => check(response, doing)),
      );
      this.#open = undefined;
    });
  }

  async #add(chunks: readonly Chunk[], patience: Patience): Promise<void> {
    const { slots } = (this.#open ??= { since: performance.now(), slots: new Set() });
    const added = new Map(
      chunks.filter((chunk) => !slots.has(slotId(chunk))).map((chunk) => [slotId(chunk), chunk]),
    );
    if (added.size === 0) return;
    const { brokers, metadata } = this.#client;
    const request = { ...this.#identity, topics: byTopic(added.values(), ({ partition }) => partition) };
    await brokers.persist(patience, () =>
      brokers
        .callCoordinator(this.#coordinated, addPartitionsToTxn, request, ({ results }) => {
          const errors = results.flatMap(({ name, partitions }) =>
            partitions.flatMap((answer) => errorOf(answer, `begin a transaction on topic "${name}"`) ?? []),
          );
          const [error] = [...errors.filter(({ code }) => code !== 'OPERATION_NOT_ATTEMPTED'), ...errors];
          if (error) throw error;
        })
        .catch(async (error: unknown) => {
          if (!isKafkaError(error, 'UNKNOWN_TOPIC_OR_PARTITION')) throw error;
          const existing = await metadata.refresh(request.topics.map(({ name }) => name));
          const gone = chunks.find(
            (chunk) => added.has(slotId(chunk)) && !existing.some(({ id }) => id === chunk.topicId),
          );
          throw gone ? new TransientError(`Topic "${gone.topic}" has been deleted.`) : error;
        }),
    );
    for (const id of added.keys()) slots.add(id);
  }

  /**
   * Kafka gives one refusal both to a writer that has a successor and to one whose transaction took too long. Either
   * may start again: the worker fences only for a task that it still owns.
   */
  async #explaining(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!isKafkaError(error, 'PRODUCER_FENCED', 'INVALID_PRODUCER_EPOCH')) throw error;
      const id = this.#identity.transactionalId;
      const isOverdue = this.#open !== undefined && performance.now() - this.#open.since >= this.#timeoutMs;
      throw new TransientError(
        isOverdue
          ? `Kafka aborted the transaction of "${id}", which was open for longer than producer.override.transaction.timeout.ms (${this.#timeoutMs}).`
          : `This task has been fenced: a newer one writes under its transactional id, "${id}".`,
      );
    }
  }
}
