import type { Redis } from 'ioredis';
import { sleep, type SourceContext } from '../../../core/sdk/index.js';
import type { HeldJobs } from './held-jobs.js';

/**
 * How many jobs a run under `--once` may take. Active jobs may be those of a run that was killed, so it first
 * gives them the time that they need to come back.
 */
export async function jobsToFinish(
  redis: Redis,
  { backend, keepEveryMs }: HeldJobs,
  lockMs: number,
  context: SourceContext,
  signal: AbortSignal,
): Promise<number> {
  const activeKey = backend.toKey('active');
  const deadline = Date.now() + lockMs + 4 * keepEveryMs;
  let active = await redis.lrange(activeKey, 0, -1);
  while (active.length > 0 && Date.now() < deadline && !signal.aborted) {
    context.waiting(`${active.length} jobs are held by another worker, or by one that has died.`);
    await sleep(100, signal);
    const still = new Set(await redis.lrange(activeKey, 0, -1));
    active = active.filter((id) => still.has(id));
  }
  context.waiting(undefined);
  const counts = await backend.getCounts(['wait', 'prioritized', 'delayed'], Date.now() + 1);
  return counts.reduce((sum, count) => sum + count, 0);
}
