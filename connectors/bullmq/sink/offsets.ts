import type { IRedisTransaction } from 'bullmq';
import type { Redis } from 'ioredis';
import {
  type ConnectorContext,
  FatalError,
  type Logger,
  type Offsets,
  type SinkRecord,
  type TopicPartition,
  TransientError,
} from '../../../core/sdk/index.js';

/**
 * KEYS are the offsets' keys and then the jobs'; ARGV are the offsets. A transaction goes on past a command
 * that fails, so its last step must see for itself that every job is there.
 */
const STORE_IF_JOBS_EXIST = `
for at = #ARGV + 1, #KEYS do
  if redis.call('EXISTS', KEYS[at]) == 0 then return redis.error_reply('ERR a job was not added') end
end
for at = 1, #ARGV do redis.call('SET', KEYS[at], ARGV[at]) end`;

const CHANGED = "This sink's offsets in Redis were changed or removed. It goes on from what is there now.";

/** The sink's offsets, kept beside its jobs and written with them, so that Redis has both or neither. */
export class StoredOffsets {
  readonly #redis: Redis;
  readonly #log: Logger;
  readonly #connector: string;
  readonly #keyStart: string;
  readonly #known = new Map<TopicPartition, number>();
  /** Partitions that Redis had no offset for, and that nothing has been delivered from yet. */
  readonly #unstarted = new Set<TopicPartition>();
  #idEnd = '';

  constructor(redis: Redis, prefix: string, { connectorName, log }: ConnectorContext) {
    this.#redis = redis;
    this.#log = log;
    this.#connector = encodeURIComponent(connectorName);
    // No queue has an empty name, so these keys are no queue's.
    this.#keyStart = `${prefix}::headrace:${this.#connector}:`;
  }

  async load(partitions: readonly TopicPartition[]): Promise<Offsets> {
    const keys = partitions.map((partition) => this.#key(partition));
    const [moves, ...texts] = await this.#redis.mget(this.#movesKey, ...keys);
    this.#idEnd = moves ? `.r${moves}` : '';
    const found = new Map<TopicPartition, number>();
    for (const [at, partition] of partitions.entries()) {
      const text = texts[at] ?? null;
      if (text === null) {
        this.#unstarted.add(partition);
        continue;
      }
      if (!/^(?:0|[1-9]\d{0,14})$/.test(text))
        throw new FatalError(`The Redis key ${keys[at]} holds no offset. Reset this connector's offsets.`);
      found.set(partition, Number(text));
      this.#known.set(partition, Number(text));
    }
    return found;
  }

  /** Once offsets have been moved by hand, ids differ from all before, or the jobs still kept would swallow new ones. */
  jobId({ origin, stored }: SinkRecord): string {
    return `${this.#connector}.${origin.topicId}.${origin.partition}.${stored.offset}${this.#idEnd}`;
  }

  known(partition: TopicPartition): number | undefined {
    return this.#known.get(partition);
  }

  /** Those of `offsets` that Redis does not have yet. */
  unstored(offsets: Offsets): Offsets {
    return new Map([...offsets].filter(([partition, offset]) => this.#known.get(partition) !== offset));
  }

  /** Warns if a partition's first offset leaves out records that Redis knows nothing of. */
  noteStart(origin: TopicPartition, offset: number): void {
    if (!this.#unstarted.delete(origin) || offset === 0) return;
    this.#log.warnOnce(
      `no offset for ${origin.topic}`,
      `Redis holds no offset for ${origin.topic}-${origin.partition}, so jobs start at offset ${offset}. If Redis has lost its data, reset this connector's offsets to make the earlier jobs again.`,
    );
  }

  /** Executes a transaction that adds the jobs with these keys, unless another task has written since `load`. */
  async commit(transaction: IRedisTransaction, jobKeys: readonly string[], offsets: Offsets): Promise<void> {
    const partitions = [...offsets.keys()];
    const keys = partitions.map((partition) => this.#key(partition));
    const [, held] = await Promise.all([this.#redis.watch(keys), this.#redis.mget(keys)]);
    if (
      partitions.some((partition, at) => (held[at] ?? undefined) !== this.#known.get(partition)?.toString())
    )
      throw new TransientError(CHANGED);
    const count = keys.length + jobKeys.length;
    const replies = await transaction
      .runCommand('eval', [STORE_IF_JOBS_EXIST, count, ...keys, ...jobKeys, ...offsets.values()])
      .exec();
    if (replies === null) throw new TransientError(CHANGED);
    const error = firstError(replies);
    if (error) {
      await this.#undo(
        partitions,
        jobKeys.filter((_, at) => replies[at]?.[0]),
      );
      throw error;
    }
    for (const [partition, offset] of offsets) this.#known.set(partition, offset);
  }

  forget(partitions: Iterable<TopicPartition>): void {
    for (const partition of partitions) this.#known.delete(partition);
  }

  async alter(offsets: ReadonlyMap<TopicPartition, number | null>): Promise<void> {
    const transaction = this.#redis.multi().incr(this.#movesKey);
    for (const [partition, offset] of offsets) {
      if (offset === null) transaction.del(this.#key(partition));
      else transaction.set(this.#key(partition), offset);
    }
    const error = firstError(await transaction.exec());
    if (error) throw error;
  }

  /** A script that fails halfway leaves a job that exists and is in no list. It would swallow its own replay. */
  async #undo(partitions: readonly TopicPartition[], failedJobKeys: readonly string[]): Promise<void> {
    const transaction = this.#redis.multi();
    for (const key of failedJobKeys) transaction.del(key);
    for (const partition of partitions) {
      const offset = this.#known.get(partition);
      if (offset === undefined) transaction.del(this.#key(partition));
      else transaction.set(this.#key(partition), offset);
    }
    await transaction.exec();
  }

  get #movesKey(): string {
    return `${this.#keyStart}moves`;
  }

  #key({ topicId, partition }: TopicPartition): string {
    return `${this.#keyStart}${topicId}:${partition}`;
  }
}

function firstError(replies: readonly [Error | null, unknown][] | null): Error | null | undefined {
  return replies?.find(([error]) => error)?.[0];
}
