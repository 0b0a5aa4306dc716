import { FlowProducer } from 'bullmq';
import { describe, expect, it, onTestFinished } from 'vitest';
import { source } from '../../../connectors/bullmq/index.ts';
import { Decimal, TransientError } from '../../../core/sdk/index.ts';
import { noRedis } from '../../servers/redis.ts';
import { startSource } from '../../support/task-context.ts';
import { until } from '../../support/until.ts';
import { addAll, ownRedis, queueOf, upTo, waiting, workerOf } from './fixture.ts';

async function withQueue() {
  const redis = await ownRedis();
  return { redis, queue: queueOf(redis, 'intake') };
}

async function started(redis, config = {}, options = {}) {
  const all = { 'redis.url': redis.url, 'queue.name': 'intake', topic: 't', ...config };
  const { task, seen } = await startSource(source, all, options);
  onTestFinished(() => task.close());
  const batches = task.read(new AbortController().signal);
  const next = async () => (await batches.next()).value;
  async function drain(afterBatch = async () => {}) {
    const records = [];
    for await (const batch of batches) {
      records.push(...batch.records);
      await task.acknowledge(batch.positions);
      await afterBatch();
    }
    return records;
  }
  return { task, seen, next, drain };
}

const idsOf = (records) => records.map(({ value }) => value.id);

describe.skipIf(noRedis)('the BullMQ source', () => {
  it('keeps every digit of data that another language wrote', async () => {
    const { redis, queue } = await withQueue();
    const job = await queue.add('ship', {}, { jobId: 'order-1' });
    await redis.call(
      'hset',
      'bull:intake:order-1',
      'data',
      '[9223372036854775807,0.12345678901234567890123]',
    );
    const [record] = await (await started(redis)).drain();
    expect(record.key).toBe('order-1');
    expect(record.value).toEqual([2n ** 63n - 1n, Decimal.parse('0.12345678901234567890123')]);
    expect(record.headers.map(({ value }) => value)).toEqual(['intake', 'ship', job.timestamp]);
  });

  it('completes only what is acknowledged, and hands the rest back in order', async () => {
    const { redis, queue } = await withQueue();
    await addAll(queue, upTo(5));
    const { task, next } = await started(redis);
    const first = await next();
    await next();
    expect(await queue.getJobCounts('active', 'completed')).toEqual({ active: 3, completed: 0 });
    await task.acknowledge(first.positions);
    await task.close();
    expect((await queue.getCompleted()).map(({ data }) => data.id)).toEqual([0]);
    expect((await waiting(queue)).map(({ data }) => data.id)).toEqual([1, 2, 3, 4]);
  });

  it('renews a lock while nothing is pulled or acknowledged', async () => {
    const { redis, queue } = await withQueue();
    await addAll(queue, [0]);
    await (await started(redis, { 'job.lock.ms': '8000' })).next();
    await redis.call('pexpire', 'bull:intake:1:lock', 600_000);
    await until('a renewal', async () => {
      const left = await redis.call('pttl', 'bull:intake:1:lock');
      return left > 0 && left <= 8_000;
    });
  });

  it('takes back the jobs of a dead task, however often they have stalled', async () => {
    const { redis, queue } = await withQueue();
    await addAll(queue, [0, 1]);
    await redis.call('rpoplpush', 'bull:intake:wait', 'bull:intake:active');
    await redis.call('hset', 'bull:intake:1', 'stc', 50, 'defa', 'job stalled more than allowable limit');
    expect(idsOf(await (await started(redis, { 'job.lock.ms': '4000' })).drain())).toEqual([0, 1]);
    expect(await queue.getJobCounts('completed', 'failed')).toEqual({ completed: 2, failed: 0 });
  });

  it('goes on with a warning when a lock is lost', async () => {
    const { redis, queue } = await withQueue();
    await addAll(queue, [0]);
    const { task, next, seen } = await started(redis);
    const { positions } = await next();
    await redis.call('del', 'bull:intake:1:lock');
    await task.acknowledge(positions);
    expect(seen.logs.at(-1).message).toContain('job.lock.ms');
  });

  it('shares a queue between tasks, and keeps only as many completed jobs as asked', async () => {
    const { redis, queue } = await withQueue();
    await addAll(queue, upTo(300));
    const config = { 'job.keep.completed': '10' };
    const tasks = await Promise.all([0, 1].map((taskId) => started(redis, config, { maxTasks: 2, taskId })));
    const shares = await Promise.all(tasks.map(({ drain }) => drain()));
    expect(shares.map(({ length }) => length)).not.toContain(0);
    expect(idsOf(shares.flat()).sort((a, b) => a - b)).toEqual(upTo(300));
    expect(await queue.getCompletedCount()).toBe(10);
  });

  it('ends under --once though jobs keep coming, and leaves those that are not due', async () => {
    const { redis, queue } = await withQueue();
    await addAll(queue, upTo(4));
    await queue.add('later', { id: 50 }, { delay: 3_600_000 });
    expect(idsOf(await (await started(redis)).drain(() => addAll(queue, [99, 99])))).toEqual(upTo(4));
  });

  it('stops exactly at a job that is not JSON, or fails the job where that is tolerated', async () => {
    const { redis, queue } = await withQueue();
    await addAll(queue, upTo(4));
    await redis.call('hset', 'bull:intake:3', 'data', '{"id":');
    const strict = await started(redis);
    await expect(strict.drain()).rejects.toThrow('job "3" in queue "intake" is not JSON');
    await strict.task.close();
    expect(await queue.getJobCounts('completed', 'wait')).toEqual({ completed: 2, wait: 2 });
    const { drain, seen } = await started(redis, {}, { tolerate: true });
    expect(idsOf(await drain())).toEqual([3]);
    expect(seen.inputs).toEqual(['{"id":']);
    expect(await redis.call('zrange', 'bull:intake:failed', 0, -1)).toEqual(['3']);
  });

  it('keeps a job scheduler going', async () => {
    const { redis, queue } = await withQueue();
    await queue.upsertJobScheduler('tick', { every: 100 }, { name: 'tick', data: { id: 7 } });
    const { next } = await started(redis, {}, { once: false });
    const records = [];
    while (records.length < 3) records.push(...(await next()).records);
    expect(new Set(idsOf(records))).toEqual(new Set([7]));
  });

  it('fails a parent whose child has failed it, and makes no record', async () => {
    const { redis, queue } = await withQueue();
    const flows = new FlowProducer({ connection: await queue.getBackend().client });
    const child = { name: 'part', queueName: 'parts', opts: { failParentOnFailure: true } };
    await flows.add({ name: 'whole', queueName: 'intake', children: [child] });
    workerOf(redis, 'parts', () => Promise.reject(new Error('broken')));
    await until('the parent', () => redis.call('llen', 'bull:intake:wait'));
    expect(await (await started(redis)).drain()).toEqual([]);
    expect(await queue.getFailedCount()).toBe(1);
  });

  it('takes the loss of Redis for transient while idle', async () => {
    const redis = await ownRedis();
    const reading = (await started(redis, {}, { once: false })).next().catch((error) => error);
    await redis.crash();
    expect(await reading).toBeInstanceOf(TransientError);
  });
});
