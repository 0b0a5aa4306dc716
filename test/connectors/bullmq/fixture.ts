import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { onTestFinished } from 'vitest';
import { startRedis } from '../../servers/redis.ts';

/** A server that lasts as long as the running test. */
export async function ownRedis(options?) {
  const redis = await startRedis(options);
  onTestFinished(redis.stop);
  return redis;
}

function clientOf(redis, db = 0) {
  const options = { ...redis.address, db, maxRetriesPerRequest: null, retryStrategy: () => 50 };
  return new Redis(options).on('error', () => {});
}

/** BullMQ's own client, as an application would use it. */
export function queueOf(redis, name, { db = 0, ...options } = {}) {
  const connection = clientOf(redis, db);
  const queue = new Queue(name, { connection, ...options }).on('error', () => {});
  onTestFinished(() => queue.close().finally(() => connection.disconnect()));
  return queue;
}

export function workerOf(redis, name, handle, options = {}) {
  const connection = clientOf(redis);
  const worker = new Worker(name, async (job) => void (await handle(job)), { connection, ...options });
  onTestFinished(() => worker.close(true).finally(() => connection.disconnect()));
  return worker.on('error', () => {});
}

/** Oldest first. */
export const waiting = (queue) => queue.getJobs(['wait'], 0, -1, true);
export const addAll = (queue, ids) => queue.addBulk(ids.map((id) => ({ name: 'item', data: { id } })));
export const upTo = (count) => Array.from({ length: count }, (_, id) => id);
