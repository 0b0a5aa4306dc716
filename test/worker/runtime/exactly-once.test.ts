import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { loadPlugins } from '../../../dist/worker/runtime/config/plugins.js';
import { validateConnector } from '../../../dist/worker/runtime/config/validate.js';
import { until } from '../../support/until.ts';
import { startWorker } from '../../support/worker.ts';

const ENABLED = { 'exactly.once.source.support': 'enabled' };
const PLUGIN = new URL('../../support/plugins/transacting-source.js', import.meta.url).href;

async function run(script, own = {}, options = {}) {
  const started = await startWorker(ENABLED, options);
  const config = {
    'connector.class': 'TransactingSource',
    'value.converter': 'StringConverter',
    script,
    ...own,
  };
  await started.source('s', config);
  const partition = async () =>
    (await started.cluster.listTopics()).find(({ name }) => name === 't')?.partitions[0];
  const file = `${started.dir}/s/acknowledged`;
  return {
    ...started,
    partition,
    leftOpen: () =>
      until('an open transaction', async () => {
        const { stableOffset, endOffset } = (await partition()) ?? {};
        return stableOffset < endOffset;
      }),
    values: async () => (await started.read('t')).map(({ value }) => String(value)).join(' '),
    position: async () => (await started.worker.offsets('s'))[0]?.offset.next,
    acknowledged: () => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : ''),
  };
}

describe('transactions', () => {
  it('shows nothing of a partial batch, aborts it at a stop, and delivers it once when it is whole', async () => {
    const first = await run('a b:partial');
    await until('the first commit', () => first.acknowledged() === '1 ');
    await first.leftOpen();
    expect(await first.values()).toBe('a');
    await first.stop();

    const second = await run('a b:partial c', {}, { dir: first.dir });
    await until('the second commit', async () => (await second.position()) === 3);
    await until('the markers', async () => (await second.values()).endsWith('c'));
    expect(await second.values()).toBe('a b c');
  });

  it('commits an interval though the source has fallen quiet, in one transaction', async () => {
    const source = await run('a b c', {
      'transaction.boundary': 'interval',
      'transaction.boundary.interval.ms': '1500',
    });
    await until('the commit', () => source.acknowledged());
    expect(source.acknowledged()).toBe('3 ');
    expect(await source.values()).toBe('a b c');
    expect((await source.partition()).endOffset).toBe(4);
  });

  it('commits the interval under way when the connector is paused', async () => {
    const source = await run('a', {
      'transaction.boundary': 'interval',
      'transaction.boundary.interval.ms': '600000',
    });
    await source.leftOpen();
    expect([await source.values(), await source.position(), source.acknowledged()]).toEqual([
      '',
      undefined,
      '',
    ]);
    await source.worker.setTarget('s', 'PAUSED');
    expect([await source.values(), await source.position(), source.acknowledged()]).toEqual(['a', 1, '1 ']);
  });

  it("ends them where the connector says, keeps an aborted one's position, and gives a sink only what was committed", async () => {
    const source = await run('a b:commit c d:abort e:commit f:abort g', {
      'transaction.boundary': 'connector',
    });
    await source.sink('k', { 'value.converter': 'StringConverter' });
    await until('the last abort', () => source.acknowledged() === '2 4 5 6 ');
    await source.leftOpen();
    await source.worker.setTarget('s', 'PAUSED');
    expect([await source.values(), await source.position()]).toEqual(['a b e', 6]);
    const { endOffset, stableOffset } = await source.partition();
    expect(stableOffset).toBe(endOffset);
    await until('the sink', async () => (await source.committed('k'))[0] === endOffset);
    expect(source.flushed('k')).toHaveLength(3);
  });

  it('commits what a source leaves open when it finishes', async () => {
    const source = await run('a b:partial', { 'transaction.boundary': 'connector' }, { once: true });
    await until('the commit', () => source.acknowledged());
    expect(await source.values()).toBe('a b');
  });
});

describe('offsets.storage.topic', () => {
  const own = { 'offsets.storage.topic': 'marks' };

  it('stores positions there too, so that the key can be removed', async () => {
    const first = await run('a b', own);
    await until('the commit', () => first.acknowledged().endsWith('2 '));
    expect((await first.read('marks')).map(({ key, value }) => `${key} ${value}`).at(-1)).toBe(
      '["s",{"stream":"script"}] {"next":2}',
    );
    await first.stop();
    const second = await run('a b c', {}, { dir: first.dir });
    await until('the commit', () => second.acknowledged().endsWith('3 '));
    expect(await second.values()).toBe('a b c');
  });

  it("goes on from another writer's key, and a reset removes that", async () => {
    const seeded = await startWorker();
    await seeded.cluster.createTopic('marks', { config: { 'cleanup.policy': 'compact' } });
    await seeded.produce('marks', {
      key: Buffer.from('["s",{ "stream": "script" }]'),
      value: Buffer.from('{"next":2}'),
    });
    await seeded.stop();
    const source = await run('a b c', own, { dir: seeded.dir });
    await until('the commit', () => source.acknowledged());
    expect([await source.values(), await source.position()]).toEqual(['c', 3]);
    await source.worker.setTarget('s', 'STOPPED');
    await source.worker.resetOffsets('s');
    expect(await source.worker.offsets('s')).toEqual([]);
  });

  it('fails the task where the topic would in time delete them', async () => {
    const seeded = await startWorker();
    await seeded.cluster.createTopic('marks', {});
    await seeded.stop();
    const source = await run('a', own, { dir: seeded.dir });
    expect((await source.taskIn('s', 'FAILED')).trace).toContain('must have cleanup.policy=compact');
  });
});

describe('validation', async () => {
  const plugins = await loadPlugins([PLUGIN]);
  const file = { 'connector.class': 'FileStreamSource', file: 'in.txt', topic: 't' };
  const jdbc = { 'connector.class': 'JdbcSource', 'connection.url': 'jdbc:sqlite:x.db', 'topic.prefix': 'p' };
  const postgres = {
    ...{ 'connector.class': 'PostgresConnector', 'database.hostname': 'db', 'database.user': 'u' },
    ...{ 'database.dbname': 'd', 'topic.prefix': 'p' },
  };
  const required = { 'exactly.once.support': 'REQUIRED' };
  const check = (config, worker = ENABLED) => validateConnector({ name: 's', ...config }, plugins, worker);

  it.each([file, postgres, { ...jdbc, mode: 'incrementing', 'incrementing.column.name': 'id' }])(
    'lets source %# require it',
    (config) => expect(check({ ...config, ...required }).errors).toEqual([]),
  );

  it.each([
    [{ ...jdbc, mode: 'bulk', ...required }, /^The connector does not support exactly-once .* mode=bulk/],
    [{ ...postgres, 'snapshot.mode': 'always', ...required }, /snapshot\.mode=always reads the tables again/],
    [
      {
        'connector.class': 'BullMqSource',
        'redis.url': 'redis://cache',
        'queue.name': 'q',
        topic: 't',
        ...required,
      },
      /completed in Redis/,
    ],
    [{ 'connector.class': 'TransactingSource', dir: '.', topic: 't', script: 'a', ...required }, /preflight/],
    [
      { ...file, 'transaction.boundary': 'connector' },
      /does not support connector-defined transaction boundaries/,
    ],
    [
      { ...file, 'transaction.boundary': 'interval', 'transaction.boundary.interval.ms': '900000' },
      /none would ever commit/,
    ],
    [{ ...file, 'transaction.boundary': 'batch' }, /poll, interval/],
  ])('refuses case %#', (config, message) => {
    expect(check(config).errors.map((each) => each.message)).toEqual([expect.stringMatching(message)]);
  });

  it.each(['disabled', 'preparing'])('refuses to require it of a worker that is %s', (support) => {
    expect(check({ ...file, ...required }, { 'exactly.once.source.support': support }).errors).toEqual([
      {
        key: 'exactly.once.support',
        message: expect.stringMatching(/^This worker does not have exactly-once source support enabled\./),
      },
    ]);
  });

  it('warns where it is only requested and cannot be had', () => {
    expect(check({ ...jdbc, mode: 'bulk' }).warnings).toContainEqual({
      key: 'exactly.once.support',
      message: expect.stringContaining('records may repeat'),
    });
  });
});
