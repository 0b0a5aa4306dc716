import {
  BadRecordError,
  type FlushReason,
  type Offsets,
  type Rejection,
  type SinkContext,
  type SinkRecord,
  type SinkTask,
  sleep,
  type TopicPartition,
  TransientError,
} from '../../../core/sdk/index.js';
import type { SinkSettings } from '../config.js';
import { Connection } from '../connection.js';
import { reviewServer } from '../server-review.js';
import { jobOf, type NewJob } from './jobs.js';
import { StoredOffsets } from './offsets.js';
import { Queues } from './queues.js';

/** Redis serves nobody else during a transaction, so each is kept short. */
const MAX_JOBS = 500;
const MAX_CHARACTERS = 2 ** 20;
const FULL_QUEUE_POLL_MS = 100;

/** Buffers nothing: when `write` returns, Redis has the jobs. */
export class JobSink implements SinkTask {
  readonly #settings: SinkSettings;
  readonly #context: SinkContext;
  readonly #connection: Connection;
  readonly #offsets: StoredOffsets;
  readonly #queues: Queues;
  readonly #onLost = (): void => this.#context.requestFlush();

  private constructor(settings: SinkSettings, context: SinkContext, connection: Connection) {
    this.#settings = settings;
    this.#context = context;
    this.#connection = connection;
    this.#offsets = new StoredOffsets(connection.redis, settings['queue.prefix'], context);
    this.#queues = new Queues(connection.redis, settings, this.#offsets);
    // Even an idle task must start again, to make whatever jobs Redis comes back without.
    connection.redis.once('end', this.#onLost);
  }

  static async start(settings: SinkSettings, context: SinkContext): Promise<JobSink> {
    const connection = await Connection.open(settings);
    await connection.setUp(() => reviewServer(connection.redis, context.log));
    return new JobSink(settings, context, connection);
  }

  open(partitions: readonly TopicPartition[], signal: AbortSignal): Promise<Offsets> {
    return this.#connection.run(() => this.#offsets.load(partitions), signal);
  }

  write(records: readonly SinkRecord[], signal: AbortSignal): Promise<void> {
    return this.#write(records, false, signal);
  }

  /** The flush before it has stored the offsets, and they stay where they are. */
  rewrite(records: readonly SinkRecord[], signal: AbortSignal): Promise<void> {
    return this.#write(records, true, signal);
  }

  async #write(records: readonly SinkRecord[], isReplay: boolean, signal: AbortSignal): Promise<void> {
    let [jobs, characters] = [new Array<NewJob>(), 0];
    let partition: TopicPartition | undefined;
    const add = async (): Promise<void> => {
      await this.#connection.run(() => this.#add(jobs, isReplay, signal), signal);
      [jobs, characters] = [[], 0];
    };
    const rejections: Rejection[] = [];
    for (const record of records) {
      if (record.origin !== partition)
        this.#offsets.noteStart((partition = record.origin), record.stored.offset);
      const job = this.#jobOf(record);
      if (job === undefined) continue;
      if (job instanceof BadRecordError) {
        // The jobs before a bad record are added first, so that a task that fails stops exactly at it.
        if (jobs.length > 0) await add();
        rejections.push({ record, error: job });
        continue;
      }
      // And its dead letter is durable before a later job moves the offset past it.
      if (rejections.length > 0) await this.#context.reject(rejections.splice(0));
      jobs.push(job);
      characters += job.data.length;
      if (jobs.length === MAX_JOBS || characters >= MAX_CHARACTERS) await add();
    }
    if (rejections.length > 0) await this.#context.reject(rejections);
    await add();
  }

  async flush(delivered: Offsets, reason: FlushReason, signal: AbortSignal): Promise<Offsets> {
    const { redis } = this.#connection;
    for (const [partition, offset] of delivered) this.#offsets.noteStart(partition, offset);
    const unstored = this.#offsets.unstored(delivered);
    await this.#connection.run(async () => {
      await (unstored.size > 0 ? this.#queues.pass(unstored) : redis.ping());
    }, signal);
    if (reason !== 'interval') this.#offsets.forget(delivered.keys());
    return delivered;
  }

  async close(): Promise<void> {
    this.#connection.redis.off('end', this.#onLost);
    this.#connection.close();
    await this.#queues.close();
  }

  #jobOf(record: SinkRecord): NewJob | BadRecordError | undefined {
    try {
      return jobOf(record, this.#settings);
    } catch (error) {
      if (error instanceof BadRecordError) return error;
      throw error;
    }
  }

  /** Waiting here costs the task nothing in its group, whose heartbeats do not come from this thread. */
  async #add(jobs: NewJob[], isReplay: boolean, signal: AbortSignal): Promise<void> {
    let isWaiting = false;
    for (let first = jobs[0]; first; first = jobs[0]) {
      const room = await this.#queues.roomFor(jobs);
      if (isWaiting !== (room === 0)) {
        isWaiting = room === 0;
        const reason = `Queue "${first.queue}" has reached queue.max.depth (${this.#settings['queue.max.depth']}). Are its workers running?`;
        this.#context.waiting(isWaiting ? reason : undefined);
      }
      if (isWaiting && this.#context.stopping?.aborted)
        throw new TransientError(`Queue "${first.queue}" is full. The next start adds the remaining jobs.`);
      await (isWaiting
        ? sleep(FULL_QUEUE_POLL_MS, signal)
        : this.#queues.add(jobs.splice(0, room), isReplay));
      signal.throwIfAborted();
    }
  }
}
