import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { DURABLE, noRedis } from '../../servers/redis.ts';
import { headrace, runWorker, writeConfigs } from '../../support/headrace.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { until } from '../../support/until.ts';
import { addAll, ownRedis, queueOf, upTo, waiting, workerOf } from './fixture.ts';

const EXAMPLES = path.resolve(import.meta.dirname, '../../../config/examples/jobs');
const STRINGS = { 'key.converter': 'StringConverter', 'value.converter': 'StringConverter' };
const COUNT = 3_000;
const SLOW = { timeout: 240_000 };

function commandFor(dir, configs) {
  return [writeConfigs(dir, configs), '--data-dir', `${dir}/data`];
}

describe.skipIf(noRedis)('BullMQ through the command', () => {
  it('runs examples/jobs', SLOW, async () => {
    const redis = await ownRedis();
    const configs = fs.readdirSync(EXAMPLES).map((file) => {
      const { name, config } = JSON.parse(fs.readFileSync(path.join(EXAMPLES, file), 'utf8'));
      return [name, { ...config, 'redis.url': redis.url }];
    });
    const [intake, order] = [queueOf(redis, 'intake'), { kind: 'ship', order: 1 }];
    await intake.add('order', order);
    const run = await headrace(['run', ...commandFor(tempDir(), Object.fromEntries(configs)), '--once']);
    expect(run.code, run.stderr).toBe(0);
    expect(await intake.getCompletedCount()).toBe(1);
    expect(await waiting(queueOf(redis, 'fulfilment'))).toMatchObject([
      { name: 'ship', data: order, opts: { attempts: 5 } },
    ]);
  });

  it("has a worker handle each record's job though Headrace and Redis are killed", SLOW, async () => {
    const [redis, dir] = [await ownRedis(DURABLE), tempDir()];
    fs.writeFileSync(`${dir}/in.txt`, `${upTo(COUNT).join('\n')}\n`);
    const args = commandFor(dir, {
      lines: { ...STRINGS, 'connector.class': 'FileStreamSource', file: `${dir}/in.txt`, topic: 'lines' },
    });
    expect((await headrace(['run', ...args, '--once'])).code).toBe(0);
    commandFor(dir, {
      jobs: {
        ...STRINGS,
        'connector.class': 'BullMqSink',
        'redis.url': redis.url,
        topics: 'lines',
        'queue.max.depth': '200',
        'job.keep.completed': '0',
      },
    });
    let running = await runWorker(args);
    await until('back-pressure to show', async () =>
      JSON.stringify(await running.get('/connectors/jobs/status')).includes('queue.max.depth'),
    );

    const handled = new Set();
    const options = {
      concurrency: 50,
      lockDuration: 2_000,
      stalledInterval: 500,
      maxStalledCount: 100,
      runRetryDelay: 100,
    };
    workerOf(redis, 'lines', ({ data }) => handled.add(Number(data)), options);
    for (const [at, victim] of ['headrace', 'redis', 'both'].entries()) {
      await until('progress', () => handled.size >= (at + 1) * 600);
      if (victim !== 'redis') await running.kill('SIGKILL');
      if (victim !== 'headrace') await redis.crash();
      if (victim !== 'redis') running = await runWorker(args);
    }
    await until('every job', () => handled.size === COUNT);
    expect([...handled].sort((a, b) => a - b)).toEqual(upTo(COUNT));
    // BullMQ counts each attempt to add a job. Completed jobs were removed, so only the offsets kept repeats away.
    expect(await redis.call('get', 'bull:lines:id')).toBe(`${COUNT}`);
  });

  it('makes a record of every job though Headrace and Redis are killed', SLOW, async () => {
    const [redis, dir] = [await ownRedis(DURABLE), tempDir()];
    const queue = queueOf(redis, 'intake');
    const args = commandFor(dir, {
      intake: {
        ...STRINGS,
        'connector.class': 'BullMqSource',
        'redis.url': redis.url,
        'queue.name': 'intake',
        topic: 'taken',
        'job.lock.ms': '2000',
        'tasks.max': '2',
      },
      out: { ...STRINGS, 'connector.class': 'FileStreamSink', topics: 'taken', file: `${dir}/out.txt` },
    });
    let running = await runWorker(args);
    for (const [at, victim] of ['headrace', 'redis', 'both'].entries()) {
      const before = await queue.getCompletedCount();
      await addAll(queue, upTo(COUNT).slice(at * 1_000, (at + 1) * 1_000));
      await until('progress', async () => (await queue.getCompletedCount()) > before);
      if (victim !== 'redis') await running.kill('SIGKILL');
      if (victim !== 'headrace') await redis.crash();
      if (at === 0) running = await runWorker(args);
    }
    const last = await headrace(['run', ...args, '--once']);
    expect(last.code, last.stderr).toBe(0);
    expect(await queue.getJobCounts('completed', 'failed')).toEqual({ completed: COUNT, failed: 0 });
    const ids = fs.readFileSync(`${dir}/out.txt`, 'utf8').match(/\d+/g).map(Number);
    expect([...new Set(ids)].sort((a, b) => a - b)).toEqual(upTo(COUNT));
  });
});
