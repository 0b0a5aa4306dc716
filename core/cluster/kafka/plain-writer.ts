import type { Chunk } from '../link/link.js';
import { initProducerId } from './apis.js';
import type { Patience } from './brokers.js';
import type { Client } from './client.js';
import { Delivery } from './delivery.js';
import { check } from './errors.js';

/** Idempotent writes in no transaction, one after another. */
export class PlainWriter {
  readonly #client: Client;
  #delivery: Delivery | undefined;

  constructor(client: Client) {
    this.#client = client;
  }

  async write(chunks: readonly Chunk[], patience: Patience): Promise<void> {
    if (chunks.length === 0) return;
    const delivery = this.#delivery ?? (await this.#newProducer(patience));
    // After a failure nobody knows which sequence comes next, so the next write is another producer's.
    this.#delivery = undefined;
    await delivery.deliver(chunks, patience);
    this.#delivery = delivery;
  }

  #newProducer(patience: Patience): Promise<Delivery> {
    const { brokers } = this.#client;
    return brokers.persist(patience, async () => {
      const response = await brokers.callAny(initProducerId, { transactionTimeoutMs: -1 });
      check(response, 'give this worker a producer id');
      return new Delivery(this.#client, response);
    });
  }
}
