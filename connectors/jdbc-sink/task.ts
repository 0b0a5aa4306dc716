import {
  BadRecordError,
  type FlushReason,
  type Offsets,
  type SinkContext,
  type SinkRecord,
  type SinkTask,
  type TopicPartition,
} from '../../core/sdk/index.js';
import { WallClock } from '../sql/wall-clock.js';
import { type Change, ChangeReader } from './change.js';
import type { Options } from './config/options.js';
import { connect } from './connect.js';
import type { Database } from './database.js';
import { StoredOffsets } from './stored-offsets.js';
import { catalogueOf } from './tables/ddl.js';
import { Planner } from './tables/planner.js';
import { Writer } from './writer.js';

interface Session {
  readonly database: Database;
  readonly offsets: StoredOffsets | undefined;
  readonly writer: Writer;
  readonly planner: Planner;
}

export class JdbcSinkTask implements SinkTask {
  readonly #options: Options;
  readonly #context: SinkContext;
  readonly #changes: ChangeReader;
  readonly #closing = new AbortController();
  readonly #flushed = new Map<TopicPartition, number>();
  #session: Session | undefined;
  /**
   * An error is held back for one flush, which commits the offsets of what landed before it. Thrown at once, it would
   * have those rows written again, and a plain insert would then meet its own keys.
   */
  #failure: { readonly error: unknown; isDue: boolean } | undefined;

  constructor(options: Options, context: SinkContext) {
    this.#options = options;
    this.#context = context;
    this.#changes = new ChangeReader(options, context);
  }

  open(partitions: readonly TopicPartition[], signal: AbortSignal): Promise<Offsets | void> {
    return this.#call(signal, async ({ writer, offsets }) => {
      if (this.#failure) throw this.#failure.error;
      await writer.drain();
      return offsets?.claim(partitions);
    });
  }

  write(records: readonly SinkRecord[], signal: AbortSignal): Promise<void> {
    return this.#call(signal, async (session) => {
      if (this.#failure?.isDue) throw this.#failure.error;
      if (!this.#failure) await this.#add(records, session).catch((error: unknown) => this.#fail(error));
    });
  }

  flush(delivered: Offsets, reason: FlushReason, signal: AbortSignal): Promise<Offsets> {
    return this.#call(signal, async (session) => {
      if (!this.#failure) await this.#finish(delivered, session).catch((error: unknown) => this.#fail(error));
      const { landed } = session.writer;
      if (this.#failure) {
        if (this.#failure.isDue || reason !== 'interval') throw this.#failure.error;
        this.#failure.isDue = true;
        this.#context.requestFlush();
        return new Map([...landed].filter(([partition]) => delivered.has(partition)));
      }
      for (const [partition, offset] of delivered) {
        landed.delete(partition);
        if (reason === 'interval') this.#flushed.set(partition, offset);
        else this.#flushed.delete(partition);
      }
      return delivered;
    });
  }

  /** Through a writer of its own, which knows nothing of offsets. */
  rewrite(records: readonly SinkRecord[], signal: AbortSignal): Promise<void> {
    return this.#call(signal, async ({ database, writer }) => {
      if (this.#failure) throw this.#failure.error;
      await writer.drain();
      const aside = this.#sessionOn(database, undefined, true);
      await this.#add(records, aside);
      await aside.writer.drain();
    });
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#session?.database.close();
  }

  async #add(records: readonly SinkRecord[], { planner, writer }: Session): Promise<void> {
    planner.begin();
    let at = 0;
    const following = (): Change[] => this.#changes.writesAfter(records, at);
    for (const record of records) {
      at++;
      try {
        const change = this.#changes.read(record);
        const item = change && (planner.known(change) ?? (await planner.prepare(change, following)));
        if (item) writer.add(item);
      } catch (error) {
        if (!(error instanceof BadRecordError)) throw error;
        writer.add({ origin: record.origin, stored: record.stored, error });
      }
      if (writer.mustWait) await writer.send();
    }
    await writer.send();
  }

  async #finish(delivered: Offsets, { writer, offsets }: Session): Promise<void> {
    await writer.drain();
    await offsets?.advance(
      new Map([...delivered].filter(([each, offset]) => offset !== this.#flushed.get(each))),
    );
  }

  #fail(error: unknown): void {
    if (this.#closing.signal.aborted || !this.#session?.writer.landed.size) throw error;
    this.#failure = { error, isDue: false };
    this.#context.requestFlush();
  }

  /** Connects on the first call. The connection outlives a call, but any call's signal ends it. */
  async #call<T>(signal: AbortSignal, work: (session: Session) => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    const abort = (): void => this.#closing.abort(signal.reason);
    signal.addEventListener('abort', abort);
    try {
      return await work((this.#session ??= await this.#connect()));
    } finally {
      signal.removeEventListener('abort', abort);
    }
  }

  async #connect(): Promise<Session> {
    const [options, context] = [this.#options, this.#context];
    const database = await connect(options.address, this.#closing.signal);
    const offsets = await StoredOffsets.open(database, options, context.connectorName);
    return this.#sessionOn(database, offsets, false);
  }

  #sessionOn(database: Database, offsets: StoredOffsets | undefined, replaces: boolean): Session {
    const [options, context] = [this.#options, this.#context];
    const writer = new Writer(database, offsets, context, options);
    const clock = new WallClock(options.zone);
    const planner = new Planner({
      options,
      context,
      database,
      catalogue: catalogueOf(database),
      clock,
      replaces,
      idle: () => writer.drain(),
    });
    return { database, offsets, writer, planner };
  }
}
