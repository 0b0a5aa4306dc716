import { describe, expect, it } from 'vitest';
import { until } from '../../support/until.ts';
import { startWorker } from '../../support/worker.ts';

describe('ownership', () => {
  it.each([
    [1, [[0, 1, 2, 3]]],
    [
      2,
      [
        [0, 2],
        [1, 3],
      ],
    ],
    [4, [[0], [1], [2], [3]]],
    [6, [[0], [1], [2], [3], [], []]],
  ])('spreads four partitions over tasks.max=%i', async (count, owners) => {
    const w = await startWorker({ 'group.initial.rebalance.delay.ms': '60000' });
    await w.cluster.createTopic('t', { partitions: 4 });
    await w.produce(
      't',
      ...[0, 1, 2, 3].map((partition) => ({ partition, value: Buffer.from(`${partition}`) })),
    );
    await w.sink('s', { 'tasks.max': `${count}` });
    await until(
      'every record',
      () => w.flushed('s').length === 4 && w.tasks('s').every(({ partitions }) => partitions),
    );

    expect(w.tasks('s').map(({ partitions }) => partitions.map(({ partition }) => partition))).toEqual(
      owners,
    );
    expect(w.tasks('s').map(({ state, standby }) => [state, standby])).toEqual(
      owners.map((own) => ['RUNNING', own.length === 0]),
    );
    const wroteBy = (id) => w.journal('s').flatMap(({ task, flushed }) => (task === id ? flushed : []));
    expect(owners.map((_, id) => wroteBy(id).sort())).toEqual(owners);
  });

  it("hands a restarted task's partition to a standby, with no record lost or repeated", async () => {
    const w = await startWorker();
    await w.produce('t', 'a');
    await w.sink('s', { 'tasks.max': '2' });
    await until(
      'the first record',
      () => w.flushed('s').length === 1 && w.tasks('s').every(({ partitions }) => partitions),
    );
    const owner = w.tasks('s').findIndex(({ standby }) => !standby);
    await w.worker.restartTask('s', owner);
    await w.produce('t', 'b');
    await until('the second record', () => w.flushed('s').length >= 2);
    expect(w.journal('s').flatMap(({ task, flushed }) => flushed.map((value) => [task, value]))).toEqual([
      [owner, 'a'],
      [1 - owner, 'b'],
    ]);
  });
});

describe('commits', () => {
  it('commits only what a flush returns, and the rest when it stops', async () => {
    const w = await startWorker();
    w.flag('s', 'hold');
    await w.produce('t', 'a', 'b');
    await w.sink('s');
    await until('delivery', () => w.tasks('s')[0]?.records === 2);
    await w.sink('witness');
    await until('another sink to commit', async () => (await w.committed('witness'))[0] === 2);
    expect(await w.committed('s')).toEqual([]);
    await w.worker.setTarget('s', 'PAUSED');
    expect([await w.committed('s'), w.journal('s')]).toEqual([
      [2],
      [{ task: 0, flushed: ['a', 'b'], reason: 'stopping' }],
    ]);
  });

  it('resumes at its commit after a restart, and a paused connector stays paused', async () => {
    const first = await startWorker();
    await first.produce('t', 'a');
    await Promise.all([first.sink('s'), first.sink('idle')]);
    await until('delivery', () => first.flushed('s').length === 1);
    await first.worker.setTarget('idle', 'PAUSED');
    await first.stop();

    const second = await startWorker({}, { dir: first.dir });
    await second.produce('t', 'b');
    await until('delivery', () => second.flushed('s').length >= 2);
    expect([second.flushed('s'), second.tasks('idle')[0].state]).toEqual([['a', 'b'], 'PAUSED']);
  });

  it.each(['slow', 'deaf'])('commits nothing when a %s flush outlasts the time to stop', async (flag) => {
    const w = await startWorker({ 'task.shutdown.graceful.timeout.ms': '100' });
    w.flag('s', flag);
    await w.produce('t', 'a');
    await w.sink('s');
    await until('delivery', () => w.tasks('s')[0]?.records === 1);
    await w.worker.setTarget('s', 'PAUSED');
    expect(await w.committed('s')).toEqual([]);
    expect(w.logs.at(-1)).toMatch(/Stopped before it could finish/);
  });
});

describe('errors', () => {
  const tolerant = {
    'errors.tolerance': 'all',
    'errors.deadletterqueue.topic.name': 'dlq',
    'errors.deadletterqueue.context.headers.enable': 'true',
    password: 'planted-secret',
  };

  it('retries a transient error visibly, dead-letters nothing, and recovers by itself', async () => {
    const w = await startWorker();
    w.flag('s', 'down');
    await w.produce('t', 'a');
    await w.sink('s', tolerant);
    expect((await w.taskIn('s', 'RESTARTING')).trace).toBe('The destination is down.');
    await until('several tries', () => w.tasks('s')[0].records >= 3);
    w.unflag('s', 'down');
    await w.taskIn('s', 'RUNNING');
    expect([w.flushed('s'), await w.committed('s')]).toEqual([['a'], [1]]);
    expect((await w.cluster.listTopics()).map(({ name }) => name)).not.toContain('dlq');
    expect(w.logs.filter((line) => line.includes('is down'))).toHaveLength(1);
  });

  it('fails on a fatal error though it tolerates bad records, hides the secret, and goes on after a restart', async () => {
    const w = await startWorker();
    w.flag('s', 'broken');
    await w.produce('t', 'fatal');
    await w.sink('s', tolerant);
    expect((await w.taskIn('s', 'FAILED')).trace).toBe('no permission for ********');
    w.unflag('s', 'broken');
    await w.worker.restart('s', { includeTasks: true, onlyFailed: true });
    await until('delivery', () => w.flushed('s').length === 1);
    expect(w.logs.join()).not.toContain('planted-secret');
  });

  it('stops exactly at a bad record when none is tolerated', async () => {
    const w = await startWorker();
    await w.produce('t', 'a', { value: Buffer.from('{oops') }, 'b');
    await w.sink('s');
    expect((await w.taskIn('s', 'FAILED')).trace).toMatch(/^t-0 offset 1: .*errors.tolerance=all/s);
    expect([w.flushed('s'), await w.committed('s')]).toEqual([['a'], [1]]);
  });

  it("keeps a dead letter's bytes, headers and timestamp, and adds Connect's headers", async () => {
    const w = await startWorker();
    const bad = {
      key: Buffer.from('"k"'),
      value: Buffer.from([0xff, 0]),
      timestamp: 1234,
      headers: [{ key: 'own', value: Buffer.from('h') }],
    };
    await w.produce('t', 'a', bad, { key: Buffer.from('{'), value: null }, 'refuse', 'b');
    await w.sink('s', tolerant);
    await until('the commit', async () => (await w.committed('s'))[0] === 5);

    const letters = await w.read('dlq');
    const headers = letters.map((letter) =>
      Object.fromEntries(
        letter.headers.map(({ key, value }) => [key.replace('__connect.errors.', ''), String(value)]),
      ),
    );
    expect(letters[0]).toMatchObject({ key: bad.key, value: bad.value, timestamp: 1234 });
    expect(headers[0]).toEqual({
      ...{
        own: 'h',
        topic: 't',
        partition: '0',
        offset: '1',
        'connector.name': 's',
        'task.id': '0',
        stage: 'VALUE_CONVERTER',
      },
      'class.name': 'org.apache.kafka.connect.json.JsonConverter',
      'exception.class.name': 'BadRecordError',
      'exception.message': expect.stringMatching(/./),
      'exception.stacktrace': expect.stringContaining('BadRecordError'),
    });
    expect(headers.slice(1).map(({ stage, offset }) => [stage, offset])).toEqual([
      ['KEY_CONVERTER', '2'],
      ['TASK_PUT', '3'],
    ]);
    expect(JSON.stringify([headers, w.logs])).not.toContain('planted-secret');
    expect([w.flushed('s'), w.tasks('s')[0].counters]).toEqual([['a', 'b'], { 'dead letters': 3 }]);
  });

  it('does not commit past a dead letter that cannot be stored', async () => {
    const w = await startWorker();
    await w.cluster.createTopic('dlq', { config: { 'max.message.bytes': '70' } });
    await w.produce('t', 'refuse');
    await w.sink('s', tolerant);
    expect((await w.taskIn('s', 'FAILED')).trace).toContain('max.message.bytes');
    expect(await w.committed('s')).toEqual([]);
  });
});

it('holds retention while paused, and fails naming the range if the disk limit overrides that, until the gap is accepted', async () => {
  const w = await startWorker({ 'log.disk.budget.bytes': '40000', 'log.retention.check.interval.ms': '20' });
  const startOffset = async (name) => (await w.cluster.describeTopic(name)).partitions[0].startOffset;
  for (const name of ['t', 'unread'])
    await w.cluster.createTopic(name, { config: { 'retention.ms': '60000', 'segment.bytes': '100' } });
  await w.worker.create(
    's',
    { name: 's', 'connector.class': 'ScriptedSink', topics: 't', dir: `${w.dir}/s` },
    'PAUSED',
  );
  const old = { value: Buffer.from('"old"'), timestamp: 1 };
  await w.produce('t', old, old);
  await w.produce('t', 'new');
  await w.produce('unread', old);
  await until('retention to run', async () => (await startOffset('unread')) === 1);
  expect(await startOffset('t')).toBe(0);

  await expect(w.produce('unread', 'x'.repeat(50_000))).rejects.toThrow('log.disk.budget.bytes');
  await until('the hold to give way', async () => (await startOffset('t')) === 2);
  w.flag('s', 'exists');
  await w.worker.setTarget('s', 'RUNNING');
  expect((await w.taskIn('s', 'FAILED')).trace).toMatch(
    /^Offsets 0 to 1 of t-0 were removed .* accept-gap s$/,
  );
  expect(await w.worker.acceptGaps('s')).toEqual([{ topic: 't', partition: 0, from: 0, to: 2 }]);
  await until('the rest', () => w.flushed('s').length > 0);
  expect(w.flushed('s')).toEqual(['new']);
});
