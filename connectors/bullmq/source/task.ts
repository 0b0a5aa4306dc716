import {
  BadRecordError,
  messageOf,
  sleep,
  type SourceBatch,
  type SourceContext,
  type SourcePosition,
  type SourceRecord,
  type SourceTask,
} from '../../../core/sdk/index.js';
import type { SourceSettings } from '../config.js';
import { Connection } from '../connection.js';
import { reviewServer } from '../server-review.js';
import { jobsToFinish } from './finish-line.js';
import { type HeldJob, HeldJobs } from './held-jobs.js';
import { recordOf } from './records.js';

const MAX_JOBS = 250;
const MAX_CHARACTERS = 2 ** 20;
/** Nothing rings when a delayed job falls due or a rate limit ends, so an idle task looks this often. */
const IDLE_SECONDS = 1;

export class JobSource implements SourceTask {
  readonly #settings: SourceSettings;
  readonly #context: SourceContext;
  readonly #connection: Connection;
  readonly #jobs: HeldJobs;
  readonly #closing = new AbortController();
  readonly #keeperFailed = new AbortController();
  /** For the blocking wait, which would hold up completions. */
  #idler: Connection | undefined;

  private constructor(settings: SourceSettings, context: SourceContext, connection: Connection) {
    this.#settings = settings;
    this.#context = context;
    this.#connection = connection;
    this.#jobs = new HeldJobs(connection.redis, settings, context.log);
    this.#keepLocks().catch((error: unknown) => this.#keeperFailed.abort(error));
  }

  static async start(settings: SourceSettings, context: SourceContext): Promise<JobSource> {
    const connection = await Connection.open(settings);
    await connection.setUp(() => reviewServer(connection.redis, context.log));
    return new JobSource(settings, context, connection);
  }

  async *read(signal: AbortSignal): AsyncIterable<SourceBatch> {
    const [connection, context] = [this.#connection, this.#context];
    const lockMs = this.#settings['job.lock.ms'];
    let left = context.once
      ? await connection.run(() => jobsToFinish(connection.redis, this.#jobs, lockMs, context, signal))
      : Infinity;
    // A job's size is known only once it is taken, so batches start small and follow the size of the last.
    let size = 1;
    while (left > 0 && !signal.aborted) {
      this.#keeperFailed.signal.throwIfAborted();
      const taken = await connection.run(() => this.#jobs.take(Math.min(size, left)));
      const largest = Math.max(1, ...taken.map(({ text }) => text.length));
      size = Math.max(1, Math.min(2 * taken.length, MAX_JOBS, Math.floor(MAX_CHARACTERS / largest)));
      left -= taken.length;
      if (taken.length > 0) yield* this.#batchOf(taken);
      else if (context.once) return;
      else await this.#idle(signal);
    }
  }

  async acknowledge(positions: readonly SourcePosition[]): Promise<void> {
    const last = Number(positions.at(-1)?.offset?.taken ?? 0);
    await this.#connection.run(() => this.#jobs.finish(last));
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.#idler?.close();
    try {
      await this.#connection.run(() => this.#jobs.release());
    } catch (error) {
      this.#context.log.info(`The jobs still held come back when their locks run out. ${messageOf(error)}`);
    }
    this.#connection.close();
    await this.#jobs.close();
  }

  *#batchOf(taken: readonly HeldJob[]): Iterable<SourceBatch> {
    const records: SourceRecord[] = [];
    const partition = { queue: this.#settings['queue.name'], task: this.#context.taskId };
    const upTo = (last: number): SourceBatch => ({
      records,
      positions: [{ partition, offset: { taken: last } }],
    });
    let last = 0;
    for (const held of taken) {
      const record = held.failure === undefined ? recordOf(held, this.#settings) : undefined;
      if (record instanceof BadRecordError) {
        try {
          this.#context.reject(record, held.text);
        } catch (error) {
          // The jobs before it are delivered, so that the task stops exactly at it.
          if (last > 0) yield upTo(last);
          throw error;
        }
        held.failure = record.message;
      } else if (record) {
        records.push(record);
      }
      held.text = '';
      last = held.number;
    }
    yield upTo(last);
  }

  /** BullMQ sets a queue's marker when there may be a job to take. */
  async #idle(signal: AbortSignal): Promise<void> {
    const idler = (this.#idler ??= await Connection.open(this.#settings, signal));
    await idler.run(() => idler.redis.bzpopmin(this.#jobs.backend.toKey('marker'), IDLE_SECONDS), signal);
  }

  /** Apart from `read`, which is not pulled while the log is slow. */
  async #keepLocks(): Promise<void> {
    const { signal } = this.#closing;
    while (!signal.aborted) {
      await this.#connection.run(() => this.#jobs.keep());
      await sleep(this.#jobs.keepEveryMs, signal);
    }
  }
}
