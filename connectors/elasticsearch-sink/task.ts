import {
  BadRecordError,
  type FlushReason,
  type Offsets,
  type Rejection,
  type SinkContext,
  type SinkRecord,
  type SinkTask,
  type TlsOptions,
  type TopicPartition,
} from '../../core/sdk/index.js';
import { readChange, type RowChange, tableOf } from '../change-event/read.js';
import { BulkSender } from './bulk.js';
import type { Settings } from './config.js';
import { dispose } from './dead-letters.js';
import { indexNameOf } from './index-name.js';
import { KeptValues } from './kept-values.js';
import { KeyChanges } from './key-changes.js';
import { Queue } from './queue.js';
import { Route } from './route.js';
import { SearchIndex } from './search-index.js';
import { Server } from './server.js';
import { Truncator } from './truncate.js';

/** A transform may make a new topic name for every day, or for every record. */
const MAX_ROUTES = 1000;

export class SearchTask implements SinkTask {
  readonly #settings: Settings;
  readonly #context: SinkContext;
  readonly #server: Server;
  readonly #queue: Queue;
  readonly #keyChanges: KeyChanges;
  readonly #truncator: Truncator;
  readonly #routes = new Map<string, Route>();
  /** Those that got a record since the last flush. */
  readonly #written = new Set<SearchIndex>();

  constructor(settings: Settings, tls: TlsOptions, context: SinkContext) {
    this.#settings = settings;
    this.#context = context;
    this.#server = new Server(settings, tls, (reason) => context.waiting(reason));
    const sender = new BulkSender(this.#server, settings, context);
    const kept = new KeptValues(this.#server, context);
    this.#queue = new Queue(sender, kept, settings, () => context.requestFlush());
    this.#keyChanges = new KeyChanges(this.#queue, context);
    this.#truncator = new Truncator(this.#server, this.#queue, settings, context);
  }

  /** A wrong address or password shows at once, not with the first record. */
  open(_partitions: readonly TopicPartition[], signal: AbortSignal): Promise<void> {
    return this.#server.during(signal, () => this.#server.greet());
  }

  write(records: readonly SinkRecord[], signal: AbortSignal): Promise<void> {
    return this.#server.during(signal, async () => {
      this.#queue.throwIfFailed();
      const invalid: Rejection[] = [];
      const mirrors = this.#settings['cdc.mode'] === 'apply';
      let [skipped, asides] = [0, 0];
      for (const given of records) {
        try {
          const change = mirrors ? readChange(given) : undefined;
          if (change?.kind === 'aside') {
            asides++;
            continue;
          }
          const route = this.#routes.get(given.topic) ?? (await this.#addRoute(given.topic));
          if (change?.kind === 'truncate') {
            await this.#truncator.apply(given, change.source, route.index.name);
            continue;
          }
          const record = change && change.kind !== 'tombstone' ? unwrapped(given, change) : given;
          if (record.value === null && !this.#deletes(record, route)) {
            skipped++;
            continue;
          }
          let operation;
          while (!(operation = route.operation(record))) await route.prepare(record);
          this.#written.add(route.index);
          const room = this.#keyChanges.add(operation);
          if (room) await room;
        } catch (error) {
          this.#queue.throwIfFailed();
          if (!(error instanceof BadRecordError)) throw error;
          invalid.push({ record: given, error });
        }
      }
      if (skipped > 0) this.#context.count('tombstones skipped', skipped);
      if (asides > 0) this.#context.count('events with no row skipped', asides);
      await dispose(invalid, this.#settings['drop.invalid.message'] ? 'warn' : 'fail', this.#context);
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

  async #settle(): Promise<void> {
    await this.#queue.drain();
    for (const index of this.#written) await index.confirmClaims();
    this.#written.clear();
  }

  async #addRoute(topic: string): Promise<Route> {
    const name = indexNameOf(topic, this.#settings['topic.index.map']);
    if (this.#routes.size >= MAX_ROUTES) {
      await this.#settle();
      this.#routes.clear();
    }
    const { log } = this.#context;
    const route = new Route(topic, new SearchIndex(name, this.#server, log), this.#settings, log);
    this.#routes.set(topic, route);
    return route;
  }

  #deletes(tombstone: SinkRecord, route: Route): boolean {
    const behavior =
      this.#settings['cdc.mode'] === 'apply' ? 'delete' : this.#settings['behavior.on.null.values'];
    if (behavior !== 'fail') return behavior === 'delete' && route.canDelete(tombstone);
    throw new BadRecordError(
      'the value is null (a tombstone). Set behavior.on.null.values to delete or ignore.',
    );
  }
}

/** The row as a record of its own, or a tombstone for a delete. */
function unwrapped(record: SinkRecord, { kind, row, rowSchema, source }: RowChange): SinkRecord {
  if (record.key === null) {
    throw new BadRecordError(
      `the change to table "${tableOf(source)}" has no key, so its document cannot be found again. Give the table a primary key, or name its unique columns in the source's message.key.columns. (cdc.mode)`,
    );
  }
  return { ...record, value: kind === 'delete' ? null : row, valueSchema: rowSchema };
}
