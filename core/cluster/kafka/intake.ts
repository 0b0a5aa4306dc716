import { FatalError, sleep } from '../../sdk/index.js';
import type { Writer } from '../backend.js';
import { type Patience, upTo } from './brokers.js';
import type { Client } from './client.js';
import type { HoldUps } from './hold-ups.js';
import { type Append, Outbox } from './outbox.js';
import { PlainWriter } from './plain-writer.js';
import { claim, TRANSACTION_TIMEOUT_MS, Transactions } from './transactions.js';

const CLOSE_MS = 2_000;

/** The main thread's half of a task's producer on a Kafka cluster. */
export class Intake {
  readonly #client: Client;
  readonly #writer: Writer | undefined;
  readonly #holdUps: HoldUps;
  readonly #isInternal: (topic: string) => boolean;
  readonly #plain: PlainWriter;
  readonly #outbox: Outbox;
  #transactions: Promise<Transactions> | undefined;

  constructor(
    client: Client,
    writer: Writer | undefined,
    holdUps: HoldUps,
    isInternal: (topic: string) => boolean,
  ) {
    this.#isInternal = isInternal;
    this.#client = client;
    this.#writer = writer;
    this.#holdUps = holdUps;
    this.#plain = new PlainWriter(client);
    this.#outbox = new Outbox((append) => holdUps.patiently((patience) => this.#write(append, patience)));
  }

  async fence(): Promise<void> {
    if (this.#writer) await this.#claimed(this.#writer);
  }

  append(append: Append): Promise<void> {
    return this.#outbox.append(append);
  }

  /** A transaction that cannot be aborted now is aborted by the task's successor, or by its timeout. */
  async close(reason: Error): Promise<void> {
    const abort = async (): Promise<void> => {
      await this.#outbox.close(reason);
      await (await this.#transactions)?.end('abort', upTo(CLOSE_MS));
    };
    await Promise.race([abort().catch(() => {}), sleep(CLOSE_MS, this.#client.brokers.closed)]);
    this.#client.brokers.close();
  }

  #claimed({
    transactionalId,
    retiredIds,
    transactionTimeoutMs = TRANSACTION_TIMEOUT_MS,
  }: Writer): Promise<Transactions> {
    return (this.#transactions ??= this.#holdUps.patiently(async (patience) => {
      for (const id of retiredIds) await claim(this.#client, id, transactionTimeoutMs, patience);
      const producer = await claim(this.#client, transactionalId, transactionTimeoutMs, patience);
      return new Transactions(this.#client, transactionalId, producer, transactionTimeoutMs);
    }));
  }

  async #write({ records, positions, step }: Append, patience: Patience): Promise<void> {
    const stray = records.find(({ topic }) => this.#isInternal(topic));
    if (stray)
      throw new FatalError(`"${stray.topic}" is an internal topic, which a connector cannot write to.`);
    if (!this.#writer) {
      await this.#plain.write(records, patience);
      // Only now: a position stored before its records are durable would skip them after a crash.
      return this.#plain.write(positions, patience);
    }
    const transactions = await this.#claimed(this.#writer);
    if (step !== 'abort') await transactions.write([...records, ...positions], patience);
    if (step !== 'continue') await transactions.end(step, patience);
  }
}
