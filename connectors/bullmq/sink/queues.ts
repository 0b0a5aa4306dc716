import {
  createRedisBackend,
  type IQueueBackend,
  type JobJson,
  type JobsOptions,
  type RedisQueueBackend,
} from 'bullmq';
import type { Redis } from 'ioredis';
import type { Offsets, TopicPartition } from '../../../core/sdk/index.js';
import type { SinkSettings } from '../config.js';
import { jobOptions, type NewJob } from './jobs.js';
import type { StoredOffsets } from './offsets.js';

const MAX_REMEMBERED_QUEUES = 1_000;
const UNSTARTED = {
  progress: 0,
  attemptsMade: 0,
  attemptsStarted: 0,
  stalledCounter: 0,
  failedReason: '',
  returnvalue: 'null',
};

/** Every queue that the sink adds to, over one connection: a queue costs only the names of its keys. */
export class Queues {
  readonly #offsets: StoredOffsets;
  readonly #options: JobsOptions;
  readonly #maxDepth: number;
  /** Holds BullMQ's scripts. Its own queue is never touched. */
  readonly #root: RedisQueueBackend;
  readonly #byName = new Map<string, IQueueBackend>();

  constructor(redis: Redis, settings: SinkSettings, offsets: StoredOffsets) {
    this.#offsets = offsets;
    this.#options = jobOptions(settings);
    this.#maxDepth = settings['queue.max.depth'];
    const options = { connection: redis, prefix: settings['queue.prefix'], skipVersionCheck: true };
    // A connection's errors reach the commands that they fail.
    this.#root = createRedisBackend('headrace', options).on('error', () => undefined);
  }

  /** How many of these jobs, from the first on, fit in their queues. */
  async roomFor(jobs: readonly NewJob[]): Promise<number> {
    const names = [...new Set(jobs.map(({ queue }) => queue))];
    const depths = new Map(
      await Promise.all(names.map(async (name) => [name, await this.#depth(name)] as const)),
    );
    for (const [at, { queue }] of jobs.entries()) {
      const depth = depths.get(queue) ?? 0;
      if (depth >= this.#maxDepth) return at;
      depths.set(queue, depth + 1);
    }
    return jobs.length;
  }

  /** `Queue.addBulk` is no transaction, and has no place for the offsets; these are the steps beneath it. */
  async add(jobs: readonly NewJob[], isReplay: boolean): Promise<void> {
    const transaction = (await this.#root.client).multi();
    const reached = new Map<TopicPartition, number>();
    const jobKeys: string[] = [];
    const timestamp = Date.now();
    await Promise.all(
      jobs.map(({ record, queue, name, data }) => {
        const [backend, id] = [this.#backend(queue), this.#offsets.jobId(record)];
        const standing = isReplay ? this.#offsets.known(record.origin) : undefined;
        reached.set(record.origin, standing ?? record.stored.offset + 1);
        jobKeys.push(backend.toKey(id));
        const job: JobJson = {
          ...UNSTARTED,
          id,
          name,
          data,
          timestamp,
          opts: { ...this.#options, jobId: id },
        };
        return this.#root.addJobToTransaction(transaction, job, id, {}, backend.keys);
      }),
    );
    await this.#offsets.commit(transaction, jobKeys, reached);
  }

  /** Moves offsets past records that made no job. */
  async pass(offsets: Offsets): Promise<void> {
    await this.#offsets.commit((await this.#root.client).multi(), [], offsets);
  }

  close(): Promise<void> {
    return this.#root.close();
  }

  async #depth(name: string): Promise<number> {
    const counts = await this.#backend(name).getCounts(['wait', 'prioritized', 'delayed']);
    return counts.reduce((sum, count) => sum + count, 0);
  }

  #backend(name: string): IQueueBackend {
    let backend = this.#byName.get(name);
    if (backend === undefined) {
      if (this.#byName.size === MAX_REMEMBERED_QUEUES) this.#byName.clear();
      this.#byName.set(name, (backend = this.#root.forQueue(name)));
    }
    return backend;
  }
}
