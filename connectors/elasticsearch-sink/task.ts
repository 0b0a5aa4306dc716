import {
  BadRecordError,
  type FlushReason,
  type Offsets,
  type Rejection,
  type SinkContext,
  type SinkRecord,
  type SinkTask,
  type TopicPartition,
} from '../../core/sdk/index.js';
import { BulkSender } from './bulk.js';
import type { Settings } from './config.js';
import { dispose } from './dead-letters.js';
import { KeptValues } from './kept-values.js';
import { KeyChanges } from './key-changes.js';
import type { Operation } from './operation.js';
import { Queue } from './queue.js';
import { removeDocuments } from './remove-documents.js';
import type { Server } from './server.js';
import { Translator } from './translator.js';
import { Truncator } from './truncate.js';

/** Gives a promise only when the caller has to wait. */
type Take = (operation: Operation) => Promise<void> | undefined;

export class SearchTask implements SinkTask {
  readonly #settings: Settings;
  readonly #context: SinkContext;
  readonly #server: Server;
  readonly #queue: Queue;
  readonly #keyChanges: KeyChanges;
  readonly #truncator: Truncator;
  readonly #translator: Translator;

  constructor(settings: Settings, server: Server, context: SinkContext) {
    this.#settings = settings;
    this.#context = context;
    this.#server = server;
    const sender = new BulkSender(this.#server, settings, context);
    const kept = new KeptValues(this.#server, context);
    this.#queue = new Queue(sender, kept, settings, () => context.requestFlush());
    this.#keyChanges = new KeyChanges(this.#queue, context);
    this.#truncator = new Truncator(this.#server, this.#queue, settings, context);
    this.#translator = new Translator(server, settings, context.log, () => this.#queue.drain());
  }

  /** A wrong address or password shows at once, not with the first record. */
  open(_partitions: readonly TopicPartition[], signal: AbortSignal): Promise<void> {
    return this.#server.during(signal, () => this.#server.greet());
  }

  write(records: readonly SinkRecord[], signal: AbortSignal): Promise<void> {
    return this.#server.during(signal, () =>
      this.#apply(records, (operation) => this.#keyChanges.add(operation)),
    );
  }

  rewrite(records: readonly SinkRecord[], signal: AbortSignal): Promise<void> {
    return this.#server.during(signal, async () => {
      const operations: Operation[] = [];
      await this.#apply(records, (operation) => void operations.push(operation));
      // A data stream replaces no document, so one that has been altered has to go first.
      const created = operations.filter(
        ({ action, identity }) => action === 'create' && identity === 'offset',
      );
      await removeDocuments(this.#server, created);
      for (const operation of operations) {
        const room = this.#force(operation);
        if (room) await room;
      }
      await this.#settle();
    });
  }

  flush(delivered: Offsets, reason: FlushReason, signal: AbortSignal): Promise<Offsets> {
    return this.#server.during(signal, async () => {
      const safe = await this.#keyChanges.release(delivered, reason);
      await this.#settle();
      return safe;
    });
  }

  async close(): Promise<void> {
    this.#keyChanges.close();
    await Promise.all([this.#queue.close(), this.#server.close()]);
  }

  async #apply(records: readonly SinkRecord[], take: Take): Promise<void> {
    this.#queue.throwIfFailed();
    const invalid: Rejection[] = [];
    const skipped = new Map<string, number>();
    for (const record of records) {
      try {
        let step;
        while ((step = this.#translator.translate(record)) instanceof Promise) await step;
        if (step.action === 'skip') {
          skipped.set(step.counter, (skipped.get(step.counter) ?? 0) + 1);
          continue;
        }
        const busy = step.action === 'truncate' ? this.#truncator.apply(record, step.source) : take(step);
        if (busy) await busy;
      } catch (error) {
        this.#queue.throwIfFailed();
        if (!(error instanceof BadRecordError)) throw error;
        invalid.push({ record, error });
      }
    }
    for (const [counter, amount] of skipped) this.#context.count(counter, amount);
    await dispose(invalid, this.#settings['drop.invalid.message'] ? 'warn' : 'fail', this.#context);
  }

  #force(operation: Operation): Promise<void> | undefined {
    // The former key of an old record may be another row's by now.
    const reads = operation.reads && { ...operation.reads, former: undefined };
    return this.#queue.add({ ...operation, reads, forced: true });
  }

  async #settle(): Promise<void> {
    await this.#queue.drain();
    await this.#translator.confirm();
  }
}
