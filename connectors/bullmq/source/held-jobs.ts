import { randomUUID } from 'node:crypto';
import {
  ErrorCode,
  Job,
  type JobJson,
  JobScheduler,
  type JobsOptions,
  Queue,
  type RedisQueueBackend,
  type RepeatOptions,
} from 'bullmq';
import type { Redis } from 'ioredis';
import type { Logger } from '../../../core/sdk/index.js';
import type { SourceSettings } from '../config.js';

export interface HeldJob {
  /** Counts the jobs that this task has taken, from 1. */
  readonly number: number;
  readonly id: string;
  /** Without its data, which BullMQ would read with JSON.parse. */
  readonly job: Job;
  readonly token: string;
  /** The data as Redis holds it. It is dropped once read. */
  text: string;
  /** Why the job is to end as failed. */
  failure: string | undefined;
}

/** What another worker's check leaves on a job. The job is not to blame for our crashes. */
const STALLED_TOO_OFTEN = 'job stalled more than allowable limit';
const NO_LONGER_HELD: readonly unknown[] = [
  ErrorCode.JobNotExist,
  ErrorCode.JobLockNotExist,
  ErrorCode.JobNotInState,
  ErrorCode.JobLockMismatch,
];

/** The jobs that a task has taken from its queue and not finished, oldest first. */
export class HeldJobs {
  readonly backend: RedisQueueBackend;
  /** How often `keep` must be called. */
  readonly keepEveryMs: number;
  readonly #queue: Queue;
  readonly #scheduler: JobScheduler;
  readonly #lockMs: number;
  readonly #keepCompleted: number | false;
  readonly #log: Logger;
  readonly #owner = randomUUID();
  #held: HeldJob[] = [];
  #asked = 0;
  #taken = 0;

  constructor(redis: Redis, settings: SourceSettings, log: Logger) {
    const name = settings['queue.name'];
    this.#keepCompleted = settings['job.keep.completed'] ?? false;
    this.#log = log;
    this.#lockMs = settings['job.lock.ms'];
    this.keepEveryMs = Math.min(Math.floor(this.#lockMs / 4), 5_000);
    // A Worker would reconnect and retry by itself. The backend takes a worker's options from a Queue as well.
    const options = {
      connection: redis,
      prefix: settings['queue.prefix'],
      skipVersionCheck: true,
      skipMetasUpdate: true,
      lockDuration: this.#lockMs,
      stalledInterval: this.keepEveryMs,
      maxStalledCount: Number.MAX_SAFE_INTEGER,
    };
    // A connection's errors reach the commands that they fail.
    this.#queue = new Queue(name, options).on('error', () => undefined);
    this.backend = this.#queue.getBackend();
    this.#scheduler = new JobScheduler(name, options, () => this.backend).on('error', () => undefined);
  }

  /** Fewer than `most` means that no more are ready. */
  async take(most: number): Promise<HeldJob[]> {
    const tokens = Array.from({ length: most }, () => `${this.#owner}:${++this.#asked}`);
    const replies = await Promise.all(tokens.map((token) => this.backend.moveToActive(token)));
    const taken = tokens.flatMap((token, at): HeldJob | [] => {
      const reply: unknown[] = replies[at] ?? [];
      const [json, id] = reply;
      if (!isJobJson(json) || typeof id !== 'string') return [];
      const job = Job.fromJSON(this.#queue, { ...json, data: '{}' }, id);
      const failure = job.deferredFailure === STALLED_TOO_OFTEN ? undefined : job.deferredFailure;
      return { number: ++this.#taken, id, job, token, text: json.data, failure };
    });
    this.#held.push(...taken);
    for (const held of taken) if (held.job.repeatJobKey) await this.#scheduleNext(held);
    return taken;
  }

  /** Renews the locks, and puts back in the queue any job whose holder has died. */
  async keep(): Promise<void> {
    const [ids, tokens] = [this.#held.map(({ id }) => id), this.#held.map(({ token }) => token)];
    if (ids.length > 0) await this.backend.extendLocks(ids, tokens, this.#lockMs);
    await this.backend.moveStalledJobsToWait();
  }

  /** Completes or fails each job up to this number. */
  async finish(last: number): Promise<void> {
    const finished = this.#held.filter(({ number }) => number <= last);
    await this.#moveEach(finished, ({ job, token, failure }) =>
      failure === undefined
        ? this.backend.moveToCompleted(
            job,
            null,
            job.opts.removeOnComplete ?? this.#keepCompleted,
            token,
            false,
          )
        : this.backend.moveToFailed(job, failure, false, token, false),
    );
    this.#held = this.#held.filter(({ number }) => number > last);
  }

  /** Puts the rest back at the head of the queue, in their order. */
  release(): Promise<void> {
    const rest = this.#held.splice(0).reverse();
    return this.#moveEach(rest, ({ id, token }) => this.backend.moveJobFromActiveToWait(id, token));
  }

  close(): Promise<void> {
    return this.#queue.close();
  }

  async #moveEach(jobs: readonly HeldJob[], move: (held: HeldJob) => Promise<unknown>): Promise<void> {
    for (const outcome of await Promise.allSettled(jobs.map(move))) {
      if (outcome.status === 'fulfilled') continue;
      const error: unknown = outcome.reason;
      if (!(error instanceof Error && 'code' in error && NO_LONGER_HELD.includes(error.code))) throw error;
      this.#log.warnOnce(
        'lost lock',
        `A job's lock was lost, so its record may be repeated. If this goes on, raise job.lock.ms. (${error.message})`,
      );
    }
  }

  /** A job scheduler moves on only when whoever takes one of its jobs adds the next. */
  async #scheduleNext({ id, job, text }: HeldJob): Promise<void> {
    const { repeatJobKey: key = '', name } = job;
    const opts: JobsOptions & { repeat?: RepeatOptions } = job.opts;
    if (!opts.repeat || !(await this.#scheduler.isJobScheduler(key))) return;
    const data: unknown = JSON.parse(text);
    await this.#scheduler.upsertJobScheduler(key, opts.repeat, name, data, opts, {
      override: false,
      producerId: id,
    });
  }
}

function isJobJson(reply: unknown): reply is JobJson {
  return typeof reply === 'object' && reply !== null;
}
