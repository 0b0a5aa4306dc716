import type { Redis } from 'ioredis';
import { FatalError, type Logger } from '../../core/sdk/index.js';
import { isReply } from './errors.js';

/** Refuses a server that cannot be used, and warns of settings under which it can lose jobs. */
export async function reviewServer(redis: Redis, log: Logger): Promise<void> {
  const info = (await unlessWithheld(redis.info())) ?? '';
  const field = (name: string): string | undefined => new RegExp(`^${name}:(.*)$`, 'm').exec(info)?.[1];
  if (field('cluster_enabled') === '1')
    throw new FatalError('Redis Cluster is not supported. Name a single server (redis.url)');

  const policy = field('maxmemory_policy') ?? 'noeviction';
  if (policy !== 'noeviction') {
    log.warnOnce(
      'eviction',
      `Redis has maxmemory-policy ${policy}, so it may drop jobs or their locks when it is full. Set it to noeviction.`,
    );
  }
  const cure = 'Set appendonly yes and appendfsync always.';
  if (field('aof_enabled') === '0') {
    log.warnOnce(
      'persistence',
      `Redis has appendonly no, so a crash loses the jobs since its last snapshot. ${cure}`,
    );
    return;
  }
  const [, fsync = 'always'] = (await unlessWithheld(redis.config('GET', 'appendfsync'))) ?? [];
  if (fsync !== 'always')
    log.warnOnce(
      'persistence',
      `Redis has appendfsync ${fsync}, so a power cut loses its latest jobs. ${cure}`,
    );
}

/** Hosted servers and narrow users often lack INFO or CONFIG. */
async function unlessWithheld<T>(reply: Promise<T>): Promise<T | undefined> {
  try {
    return await reply;
  } catch (error) {
    if (isReply(error)) return undefined;
    throw error;
  }
}
