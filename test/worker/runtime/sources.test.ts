import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { finishOnce } from '../../../dist/worker/runtime/once.js';
import { until } from '../../support/until.ts';
import { startWorker } from '../../support/worker.ts';

const never = new AbortController().signal;
const range = (count) => Array.from({ length: count }, (_, at) => at);
const numbersIn = async (w, partition = 0) =>
  (await w.read('t', partition)).map(({ value }) => Number(JSON.parse(value)));
const results = async (w, patienceMs?) =>
  (await finishOnce(w.worker, never, patienceMs)).map(({ name, result, records }) => [name, result, records]);

it('goes on from its stored position after a transient error and after a restart', async () => {
  const first = await startWorker();
  first.flag('s', 'stumble');
  await first.source('s', { count: '20' });
  await until('twenty records', () => first.tasks('s')[0]?.records === 20);
  await first.stop();
  expect(fs.readFileSync(`${first.dir}/s/acknowledged`, 'utf8')).toBe('5 10 15 20 ');

  const second = await startWorker({}, { dir: first.dir });
  await second.source('s', { count: '30' });
  await until('ten more', () => second.tasks('s')[0]?.records === 10);
  expect(await numbersIn(second)).toEqual(range(30));
  expect(fs.readFileSync(`${first.dir}/s/resumed-from`, 'utf8')).toBe('9223372036854775807');
  expect(String((await second.read('__connect_offsets')).at(-1).key)).toBe('["s",{"stream":"numbers"}]');
});

it('says so when a connector made again resumes where the old one stopped', async () => {
  const w = await startWorker();
  await w.source('s', { count: '5' });
  await until('records', () => w.tasks('s')[0]?.records === 5);
  await w.worker.delete('s');
  await w.source('s', { count: '5' });
  expect(w.logs.join()).toContain('resumes where an earlier connector of this name stopped');
});

it('makes topics by its topic.creation rules, though the broker makes none by itself', async () => {
  const w = await startWorker({ 'auto.create.topics.enable': 'false' }, { once: true });
  const rules = {
    'topic.creation.default.partitions': '3',
    'topic.creation.default.replication.factor': '3',
    'topic.creation.default.retention.ms': '99000',
    'topic.creation.groups': 'keyed',
    'topic.creation.keyed.include': 'dim\\..*',
    'topic.creation.keyed.exclude': '.*\\.raw',
    'topic.creation.keyed.partitions': '2',
    'topic.creation.keyed.cleanup.policy': 'compact',
  };
  for (const topic of ['dim.a', 'dim.raw']) await w.source(topic, { count: '5', topic, ...rules });
  await results(w);
  const shape = async (name) =>
    w.cluster.describeTopic(name).then(({ partitions, config }) => [partitions.length, config]);
  expect(await shape('dim.a')).toEqual([2, { 'retention.ms': '99000', 'cleanup.policy': 'compact' }]);
  expect(await shape('dim.raw')).toEqual([3, { 'retention.ms': '99000' }]);
  expect(w.logs).toContain(
    'topic.creation.default.replication.factor: is lowered to 1: the embedded broker is one node.',
  );
});

it('waits for a topic that it may not make, and goes on when someone does', async () => {
  const w = await startWorker({ 'auto.create.topics.enable': 'false' });
  await w.source('s', { count: '10' });
  expect((await w.taskIn('s', 'RESTARTING')).trace).toContain('headrace topics create t');
  await w.cluster.createTopic('t', {});
  await until('records', () => w.tasks('s')[0].records === 10);
  expect(await numbersIn(w)).toEqual(range(10));
});

it('refuses a record of 5 MB with the setting to raise, whatever it tolerates, and delivers it once that is raised', async () => {
  const w = await startWorker();
  await w.source('s', { count: '5', padding: '5000000', 'errors.tolerance': 'all' });
  const [, limit] = /--config max.message.bytes=(\d+)/.exec((await w.taskIn('s', 'FAILED')).trace);
  await w.cluster.alterTopic('t', { config: { 'max.message.bytes': limit } });
  await w.worker.restartTask('s', 0);
  await until('records', () => w.tasks('s')[0].records === 5);
  expect(await numbersIn(w)).toEqual(range(5));
});

it('skips a record that cannot be converted only when told to', async () => {
  const w = await startWorker({}, { once: true });
  await w.source('strict', { count: '5', topic: 'other', 'unconvertible.at': '2' });
  await w.source('tolerant', { count: '5', 'unconvertible.at': '2', 'errors.tolerance': 'all' });
  expect(await results(w)).toEqual([
    ['strict', 'failed', 0],
    ['tolerant', 'done', 4],
  ]);
  expect(await numbersIn(w)).toEqual([0, 1, 3, 4]);
});

it("may not write to the worker's own topics", async () => {
  const w = await startWorker();
  await w.source('s', { count: '5', topic: '__connect_configs' });
  expect((await w.taskIn('s', 'FAILED')).trace).toContain("worker's own topics");
});

it.each(['gzip', 'snappy', 'lz4', 'zstd'])(
  'compresses with %s when the topic says so, and a sink reads it',
  async (codec) => {
    const w = await startWorker({}, { once: true });
    await w.source('in', { count: '10', padding: '10000', 'topic.creation.default.compression.type': codec });
    await w.sink('out');
    await results(w);
    expect(w.flushed('out').map(Number)).toEqual(range(10));
    expect((await w.cluster.describeTopic('t')).partitions[0].bytes).toBeLessThan(20_000);
  },
);

describe('partitioners', () => {
  async function spread(partitioner, options = {}) {
    const w = await startWorker({}, { once: true });
    const own = Object.entries(options).map(([key, value]) => [
      `producer.override.partitioner.options.${key}`,
      value,
    ]);
    await w.source('s', {
      count: '700',
      'key.converter': 'StringConverter',
      'topic.creation.default.partitions': '4',
      'producer.override.partitioner.class': partitioner.endsWith('.mjs')
        ? path.join(import.meta.dirname, '../../../config/partitioners', partitioner)
        : partitioner,
      ...Object.fromEntries(own),
    });
    const [{ reason }] = await finishOnce(w.worker, never);
    return reason ?? Promise.all(range(4).map((partition) => numbersIn(w, partition)));
  }
  const partitionsOfKey = (all, key) =>
    range(4).filter((partition) => all[partition].some((n) => n % 7 === key));

  it('keeps a key in one partition, in order, by default', async () => {
    const all = await spread('default');
    expect(range(7).map((key) => partitionsOfKey(all, key).length)).toEqual(range(7).map(() => 1));
    expect(all).toEqual(all.map((numbers) => numbers.toSorted((a, b) => a - b)));
  });

  it('deals records out in turn', async () => {
    expect(await spread('org.apache.kafka.clients.producer.RoundRobinPartitioner')).toEqual(
      range(4).map((at) => range(175).map((n) => 4 * n + at)),
    );
  });

  it('runs the salted example', async () => {
    const all = await spread('salted.mjs', { spread: '2' });
    expect(range(7).map((key) => partitionsOfKey(all, key).length)).toEqual(range(7).map(() => 2));
  });

  it('runs the by-size example', async () => {
    expect((await spread('by-size.mjs', { 'large.bytes': '5' }))[3]).toEqual(range(700).slice(100));
  });

  it('runs the reserved-partition example', async () => {
    expect((await spread('reserved.mjs', { keys: 'k2' }))[3]).toEqual(range(700).filter((n) => n % 7 === 2));
  });

  it("fails with a module's own complaint", async () => {
    expect(await spread('salted.mjs', { spread: 'wide' })).toMatch(/salted.mjs failed: spread must be/);
  });
});

describe('--once', () => {
  it("drains every sink, one that reads another's dead letters too", async () => {
    const w = await startWorker({ 'offset.flush.interval.ms': '60000' }, { once: true });
    await w.produce('t', 'refuse');
    await w.sink('letters', { topics: 'dlq', 'value.converter': 'StringConverter' });
    await w.sink('out', { 'errors.tolerance': 'all', 'errors.deadletterqueue.topic.name': 'dlq' });
    await w.source('in', { count: '50' });
    expect(await results(w)).toEqual([
      ['in', 'done', 50],
      ['letters', 'done', 1],
      ['out', 'done', 51],
    ]);
    expect([w.flushed('letters'), await w.committed('out')]).toEqual([['"refuse"'], [51]]);
  });

  it('does not call a sink done when its last flush failed, and lets the others finish', async () => {
    const w = await startWorker({ 'offset.flush.interval.ms': '60000' }, { once: true });
    w.flag('down', 'down');
    await w.produce('t', 'a');
    await Promise.all([w.sink('down'), w.sink('up')]);
    const outcomes = await finishOnce(w.worker, never, 300);
    expect(Object.fromEntries(outcomes.map(({ name, result }) => [name, result]))).toEqual({
      down: 'failed',
      up: 'done',
    });
  });

  it('gives up on a source that waits for disk space with no progress', async () => {
    const w = await startWorker({ 'log.disk.budget.bytes': '10000' }, { once: true });
    await w.source('in', { count: '100', padding: '1000' });
    const [{ reason }] = await finishOnce(w.worker, never, 300);
    expect(reason).toMatch(/^No progress .*log.disk.budget.bytes/);
  });
});
