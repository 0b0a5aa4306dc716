import fs from 'node:fs';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { startWorker } from '../../../../dist/worker/library/index.js';
import { connectClasspath, startConnect } from '../../../servers/connect.ts';
import { startSmallKafka } from '../../../servers/kafka.ts';
import { noPostgres, startPostgres } from '../../../servers/postgres.ts';
import { committedReader, kafkaClient, workerGroup } from '../../../support/group.ts';
import { headrace, writeConfigs } from '../../../support/headrace.ts';
import { until } from '../../../support/until.ts';

const kafka = await startSmallKafka();
afterAll(() => kafka?.stop());

const SHORT_SESSION = { 'session.timeout.ms': 6000, 'heartbeat.interval.ms': 300 };

function counting(own = {}) {
  const group = workerGroup(kafka.address, { ...SHORT_SESSION, ...own });
  const topic = `${group.id}.numbers`;
  const journal = () =>
    fs
      .readFileSync(`${group.dir}/journal`, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  return {
    ...group,
    topic,
    journal,
    starts: () => journal().filter(({ event }) => event === 'start'),
    source: (more = {}) => ({
      ...{ 'connector.class': 'CountingSource', dir: group.dir, topic, 'tasks.max': 3 },
      ...{ 'topic.creation.default.partitions': 3, 'topic.creation.default.replication.factor': 1, ...more },
    }),
    sink: (more = {}) => ({
      'connector.class': 'FileStreamSink',
      topics: topic,
      file: `${group.dir}/out`,
      ...more,
    }),
    /** Stops the source. Each stream must then hold every number below its position, once and in order. */
    async expectEachOnce(worker) {
      expect((await worker.call('PUT', '/connectors/count/stop')).status).toBe(204);
      const { offsets } = await worker.get('/connectors/count/offsets');
      const total = offsets.reduce((sum, { offset }) => sum + offset.next, 0);
      const reader = await committedReader(kafka.address, topic);
      await until('the records', () => reader.values.length >= total).finally(reader.stop);
      expect(offsets).toHaveLength(6);
      for (const { partition, offset } of offsets) {
        expect(reader.values.filter((value) => value.startsWith(`${partition.stream}:`))).toEqual(
          Array.from({ length: offset.next }, (_, n) => `${partition.stream}:${n}`),
        );
      }
    },
  };
}

async function admin() {
  const client = kafkaClient(kafka.address).admin();
  onTestFinished(() => client.disconnect());
  return client;
}

const spread = (worker, count, workers) =>
  until('an even spread', async () => {
    const tasks = await worker.running('count', count);
    return new Set(tasks.map(({ worker_id }) => worker_id)).size === workers && tasks;
  });

describe.skipIf(!kafka)('workers with one group.id', () => {
  it('answer every call alike, and carry it out wherever the tasks run', async () => {
    const g = counting({ 'config.providers': 'file' });
    fs.writeFileSync(`${g.dir}/secrets`, 'label=planted-secret');
    const [a, b] = await Promise.all([g.start(), g.start()]);
    const config = g.source({ 'tasks.max': 2, label: `\${file:${g.dir}/secrets:label}` });
    const created = await Promise.all(
      [a, b, a, b].map((each) => each.call('POST', '/connectors', { name: 'count', config })),
    );
    expect(created.map(({ status }) => status).sort()).toEqual([201, 409, 409, 409]);

    const tasks = await spread(a, 2, 2);
    const pidOf = { [a.id]: a.child.pid, [b.id]: b.child.pid };
    expect(g.starts().sort((x, y) => x.task - y.task)).toMatchObject(
      tasks.map(({ id, worker_id }) => ({ task: id, pid: pidOf[worker_id], label: 'planted-secret' })),
    );
    expect((await b.running('count', 2)).map(({ worker_id }) => worker_id)).toEqual(
      tasks.map(({ worker_id }) => worker_id),
    );
    expect(await a.get('/workers')).toEqual(await b.get('/workers'));
    await until("the other's counts", async () =>
      (await a.tasks('count')).every(({ records }) => records > 0),
    );
    expect(await b.get('/connectors/count/topics')).toEqual({ count: { topics: [g.topic] } });

    const elsewhere = tasks.find(({ worker_id }) => worker_id === b.id).id;
    fs.writeFileSync(`${g.dir}/broken`, '');
    expect((await a.call('POST', `/connectors/count/tasks/${elsewhere}/restart`)).status).toBe(204);
    await until(
      'its failure',
      async () => (await a.tasks('count'))[elsewhere].trace === 'The upstream refuses.',
    );
    fs.rmSync(`${g.dir}/broken`);
    await a.call('POST', '/connectors/count/restart?includeTasks=true&onlyFailed=true');
    await a.running('count', 2);
    expect(g.starts().slice(2)).toMatchObject([{ task: elsewhere, pid: b.child.pid }]);

    // Neither edit is lost, though each was made without sight of the other.
    await Promise.all([
      a.call('PATCH', '/connectors/count/config', { 'tasks.max': '3' }),
      b.call('PATCH', '/connectors/count/config', { 'pause.ms': '200' }),
    ]);
    for (const each of [a, b])
      expect(await each.get('/connectors/count/config')).toMatchObject({
        'tasks.max': '3',
        'pause.ms': '200',
      });
    await b.running('count', 3);

    expect((await a.call('PUT', '/connectors/count/pause')).status).toBe(202);
    expect(g.journal().length).toBe(2 * g.starts().length);
    expect((await a.tasks('count')).map(({ state }) => state)).toEqual(['PAUSED', 'PAUSED', 'PAUSED']);
    await b.call('PUT', '/connectors/count/resume');
    await a.running('count', 3);
    await g.expectEachOnce(b);

    const offsets = [{ partition: { stream: 0 }, offset: { next: 7000 } }];
    expect((await a.call('PATCH', '/connectors/count/offsets', { offsets })).status).toBe(200);
    expect((await b.get('/connectors/count/offsets')).offsets).toContainEqual(offsets[0]);
    expect((await b.call('DELETE', '/connectors/count/offsets')).status).toBe(200);
    expect(await a.get('/connectors/count/offsets')).toEqual({ offsets: [] });

    expect((await a.call('PUT', '/admin/loggers/root?scope=cluster', { level: 'WARN' })).status).toBe(204);
    expect(await b.get('/admin/loggers/root')).toMatchObject({ level: 'WARN' });
    const stray = await fetch(`${a.url}/workers/calls/log-level`, { method: 'POST' });
    expect(stray.status).toBe(403);

    const register = (worker, n) =>
      worker.call('POST', `/registry/subjects/${g.id}-${n}/versions`, {
        schema: JSON.stringify({ type: 'fixed', name: g.id, size: n }),
      });
    const ids = (await Promise.all([1, 2, 3, 4, 5, 6].map((n) => register(n % 2 ? a : b, n)))).map(
      ({ body }) => body.id,
    );
    for (const [at, id] of ids.entries())
      expect(JSON.parse((await (at % 2 ? a : b).get(`/registry/schemas/ids/${id}`)).schema).size).toBe(
        at + 1,
      );

    expect((await b.call('DELETE', '/connectors/count')).status).toBe(204);
    expect(await a.get('/connectors')).toEqual([]);
    const stored = await committedReader(kafka.address, g.settings['config.storage.topic']);
    await until('the deletion', () =>
      stored.values.some((value) => /"plan-count","value":null/.test(value)),
    ).finally(stored.stop);
    expect(stored.values.join()).not.toContain('planted-secret');
  });

  it.skipIf(noPostgres)(
    'have a repair done by the tasks that own the partitions, whichever is asked',
    async () => {
      const [g, postgres] = [counting(), await startPostgres()];
      onTestFinished(() => postgres.stop());
      const [a, b] = await Promise.all([g.start(), g.start()]);
      await a.call('POST', '/topics', { name: g.topic, partitions: 2 });
      const schema = { type: 'struct', fields: [{ field: 'id', type: 'int32' }] };
      const records = [0, 1].map((id) => {
        const row = btoa(JSON.stringify({ schema, payload: { id } }));
        return { partition: id, key: row, value: row };
      });
      await a.call('POST', `/topics/${g.topic}/records`, { records });
      await b.call('PUT', '/connectors/rows/config', {
        ...{
          'connector.class': 'JdbcSink',
          'connection.url': postgres.jdbcUrl(),
          topics: g.topic,
          'tasks.max': 2,
        },
        ...{
          'key.converter': 'JsonConverter',
          'value.converter': 'JsonConverter',
          'table.name.format': 'rows',
        },
        ...{ 'insert.mode': 'upsert', 'pk.mode': 'record_key', 'auto.create': true },
      });
      await until('a partition on each worker, and its commit', async () => {
        const owners = (await a.running('rows', 2)).filter(({ partitions }) => partitions?.length === 1);
        const { offsets } = await a.get('/connectors/rows/offsets');
        const committed = offsets.filter(({ offset }) => offset.kafka_offset === 1);
        return new Set(owners.map(({ worker_id }) => worker_id)).size === 2 && committed.length === 2;
      });
      await postgres.query('delete from rows');
      const [, { url }] = await a.get('/workers');
      const { stdout, stderr } = await headrace(['verify', 'rows', '--repair', '--url', url]);
      expect(await postgres.query('select id from rows order by id'), stdout + stderr).toEqual([
        { id: 0 },
        { id: 1 },
      ]);
      const runs = await a.get('/connectors/rows/runs');
      expect([runs.length, await b.get('/connectors/rows/runs')]).toEqual([1, runs]);
    },
  );

  it('move only the tasks that must move, and a woken worker writes nothing over its successor', async () => {
    const g = counting();
    const args = [writeConfigs(g.dir, { count: g.source() })];
    const [a, b] = await Promise.all([g.start({ args }), g.start({ args })]);
    await spread(a, 3, 2);
    let seen = g.starts().length;
    const since = () => g.starts().slice(seen, (seen = g.starts().length));

    const c = await g.start({ args });
    await spread(a, 3, 3);
    expect(since()).toMatchObject([{ pid: c.child.pid }]);

    c.child.kill('SIGSTOP');
    const taken = await a.running('count', 3, (id) => id !== c.id);
    expect(since()).toHaveLength(1);
    await until('the successor to get ahead', async () =>
      (await a.tasks('count')).every(({ records }, id) => records > taken[id].records + 4),
    );
    c.child.kill('SIGCONT');
    await until('its return', () =>
      g
        .starts()
        .slice(seen)
        .some(({ pid }) => pid === c.child.pid),
    );
    await spread(a, 3, 3);
    expect(c.output.stderr).toContain('this worker stops its tasks');
    expect(since()).toMatchObject([{ pid: c.child.pid }]);

    expect((await b.kill('SIGTERM')).code).toBe(0);
    await c.running('count', 3, (id) => id !== b.id);
    expect(since()).toHaveLength(1);
    await g.expectEachOnce(c);
  });

  it("keep a woken sink from writing what it held over its successor's", async () => {
    const plugin = `${import.meta.dirname}/../../../support/plugins/holding-sink.js`;
    const g = counting({ 'plugin.path': plugin, 'offset.flush.interval.ms': 600_000 });
    const workers = await Promise.all([g.start(), g.start()]);
    fs.writeFileSync(`${g.dir}/journal`, '{}\n');
    await workers[0].call('POST', '/topics', { name: g.topic, partitions: 1 });
    await workers[0].call('POST', `/topics/${g.topic}/records`, { records: [{ value: btoa('old') }] });
    const config = { 'connector.class': 'HoldingSink', topics: g.topic, dir: g.dir };
    await workers[0].call('PUT', `/connectors/${g.id}-held/config`, config);
    const { pid } = await until('a task to hold it', () => g.journal().find(({ event }) => event === 'hold'));
    process.kill(pid, 'SIGSTOP');
    await until('its successor', () =>
      g.journal().some((each) => each.event === 'hold' && each.pid !== pid),
    ).finally(() => process.kill(pid, 'SIGCONT'));
    const events = () => g.journal().flatMap((each) => (each.pid === pid ? each.event : []));
    await until('the woken task to close', () => events().includes('close'));
    expect(events()).toEqual(['hold', 'close']);
  });

  it('keep their positions in order when partitions are added to their topics', async () => {
    const [g, client] = [counting(), await admin()];
    const a = await g.start({ args: [writeConfigs(g.dir, { count: g.source({ limit: 2 }) })] });
    const reached = (worker, next) =>
      until(`position ${next}`, async () => {
        const { offsets } = await worker.get('/connectors/count/offsets');
        return offsets.filter(({ offset }) => offset.next === next).length === 6;
      });
    await reached(a, 2);
    const topicPartitions = ['offset', 'status'].map((each) => ({ topic: `${g.id}-${each}`, count: 11 }));
    await client.createPartitions({ topicPartitions });
    await a.call('PATCH', '/connectors/count/config', { limit: '4' });
    await reached(a, 4);
    const b = await g.start();
    await spread(a, 3, 2);
    await g.expectEachOnce(b);
    expect((await b.call('DELETE', '/connectors/count/offsets')).status).toBe(200);
    expect(await a.get('/connectors/count/offsets')).toEqual({ offsets: [] });
    for (const { topic } of topicPartitions) {
      const added = (await client.fetchTopicOffsets(topic)).filter(({ partition }) => partition >= 3);
      expect(added.map(({ high }) => high)).toEqual(Array(8).fill('0'));
    }
  });

  it('pass over an older copy of a config file, but apply one that was written back', async () => {
    const g = counting();
    const copy = (folder, limit) => {
      fs.mkdirSync(`${g.dir}/${folder}`, { recursive: true });
      return writeConfigs(`${g.dir}/${folder}`, { count: g.source({ limit, 'tasks.max': 1 }) });
    };
    const startWith = async (files) => {
      const worker = await g.start({ args: [files] });
      const { limit } = await worker.get('/connectors/count/config');
      await worker.kill('SIGTERM');
      return [limit, worker.output.stderr.includes('is an older copy')];
    };
    const [older, newer] = [copy('older', 1), copy('newer', 2)];
    expect(await startWith(older)).toEqual(['1', false]);
    expect(await startWith(newer)).toEqual(['2', false]);
    expect(await startWith(older)).toEqual(['2', true]);
    expect(await startWith(copy('older', 1))).toEqual(['1', false]);
  });

  it("mark a lake's run as whole at the end of --once, and give the next run its own folder", async () => {
    const g = counting();
    const lake = {
      ...{
        'connector.class': 'io.confluent.connect.hdfs.HdfsSinkConnector',
        'store.url': `file://${g.dir}/lake`,
      },
      ...{ topics: g.topic, 'tasks.max': 2, 'flush.size': 1000, 'run.folder.format': "'run'" },
      'format.class': 'io.confluent.connect.hdfs.json.JsonFormat',
    };
    for (const limit of [3, 5]) {
      const files = writeConfigs(g.dir, {
        count: g.source({ limit, 'pause.ms': 0 }),
        [`${g.id}-lake`]: lake,
      });
      const { code, stderr } = await g.run([files, '--once']).ended;
      expect(code, stderr).toBe(0);
    }
    const names = fs.readdirSync(`${g.dir}/lake`, { recursive: true, encoding: 'utf8' });
    const rowsUnder = (marker) =>
      names
        .filter((name) => name.startsWith(marker.replace('_SUCCESS', '')) && name.endsWith('.json'))
        .flatMap((name) => fs.readFileSync(`${g.dir}/lake/${name}`, 'utf8').trim().split('\n'));
    const runs = names.filter((name) => name.endsWith('/_SUCCESS')).map(rowsUnder);
    expect([runs.map(({ length }) => length).sort(), new Set(runs.flat()).size]).toEqual([[12, 18], 30]);
  });

  it("keep a restarting worker's tasks for it", async () => {
    const g = counting({ 'scheduled.rebalance.max.delay.ms': 600_000 });
    const [a, b] = await Promise.all([g.start(), g.start()]);
    await a.call('PUT', '/connectors/count/config', g.source({ 'tasks.max': 2 }));
    const { id } = (await spread(a, 2, 2)).find(({ worker_id }) => worker_id === b.id);
    const seen = g.starts().length;
    await b.kill('SIGTERM');
    await until('it to have gone', async () => (await a.get('/workers')).length === 1);
    expect((await a.tasks('count'))[id]).toMatchObject({ state: 'UNASSIGNED', worker_id: b.id });
    const again = await g.start({ port: Number(new URL(b.url).port) });
    await until('its task', () => g.starts().length > seen);
    expect(g.starts().slice(seen)).toMatchObject([{ task: id, pid: again.child.pid }]);

    const { code, stderr } = await g.run([writeConfigs(g.dir, { other: g.source() }), '--once']).ended;
    expect([code, stderr]).toEqual([1, expect.stringContaining(`--once needs group ${g.id} to itself`)]);
    expect([await a.get('/connectors'), g.starts().length]).toEqual([['count'], seen + 1]);
  });

  it('run --once and startWorker alone, and resume from what is stored', async () => {
    const g = counting();
    const sink = `${g.id}-copy`;
    const lines = () => fs.readFileSync(`${g.dir}/out`, 'utf8').trim().split('\n').sort();
    const upTo = (limit) =>
      [...Array(6 * limit).keys()].map((at) => `${at % 6}:${Math.floor(at / 6)}`).sort();
    const files = writeConfigs(g.dir, { count: g.source({ limit: 3, 'pause.ms': 0 }), [sink]: g.sink() });
    const { code, stdout, stderr } = await g.run([files, '--once', '--json']).ended;
    expect(code, stderr).toBe(0);
    expect(JSON.parse(stdout).connectors).toMatchObject(Array(2).fill({ result: 'done', records: 18 }));
    expect([lines(), fs.existsSync(`${g.dir}/headrace-data`)]).toEqual([upTo(3), false]);

    const connectors = { count: g.source({ limit: 5, 'pause.ms': 0 }) };
    const worker = await startWorker({ config: g.settings, connectors, once: true, log() {} });
    onTestFinished(worker.stop);
    expect(await worker.finished()).toMatchObject(Array(2).fill({ result: 'done', records: 12 }));
    expect(lines()).toEqual(upTo(5));
  });

  it("refuse another group's topics, topics that would lose records, and more replicas than brokers", async () => {
    const [g, client] = [counting(), await admin()];
    const refusal = (more) =>
      startWorker({ config: { ...g.settings, ...more }, log() {} }).then(
        (worker) => worker.stop(),
        ({ message }) => message,
      );
    expect(await refusal({ 'config.storage.replication.factor': 3 })).toMatch(/replica.*config\.storage\./is);
    await client.createTopics({ topics: [{ topic: `${g.id}-plain`, numPartitions: 1 }] });
    expect(await refusal({ 'offset.storage.topic': `${g.id}-plain` })).toContain(
      'needs cleanup.policy=compact',
    );
    expect(await refusal({})).toBeUndefined();
    expect(await refusal({ 'group.id': `${g.id}-other` })).toContain(
      `belongs to the workers with group.id=${g.id},`,
    );
  });

  it('stop their tasks while they are cut off, and go on afterwards', async () => {
    const g = counting();
    const a = await g.start({ args: [writeConfigs(g.dir, { count: g.source() })] });
    await until('records', async () => (await a.running('count', 3)).every(({ records }) => records > 0));
    process.kill(kafka.pid, 'SIGSTOP');
    try {
      await until('the tasks to close', () => g.journal().length === 2 * g.starts().length);
      expect((await a.call('GET', '/health')).status).toBe(503);
      expect((await a.tasks('count')).map(({ state }) => state)).toEqual(Array(3).fill('UNASSIGNED'));
    } finally {
      process.kill(kafka.pid, 'SIGCONT');
    }
    await until('more', async () => (await a.running('count', 3)).every(({ records }) => records > 0));
    await g.expectEachOnce(a);
  });

  it.skipIf(!connectClasspath)(
    "refuse a Kafka Connect cluster's group and each of its topics, and leave them as they were",
    async () => {
      const g = workerGroup(kafka.address);
      const theirs = `${g.id}-java`;
      const keys = ['config', 'offset', 'status'].map((store) => [
        `${store}.storage.topic`,
        `${theirs}-${store}`,
      ]);
      const connect = await startConnect(kafka.address, { 'group.id': theirs, ...Object.fromEntries(keys) });
      onTestFinished(connect.stop);
      fs.writeFileSync(`${connect.dir}/in`, 'one\n');
      const config = {
        'connector.class': 'FileStreamSource',
        file: `${connect.dir}/in`,
        topic: `${theirs}-lines`,
      };
      await connect.call('PUT', '/connectors/lines/config', config);
      await until(
        'a position',
        async () => (await connect.call('GET', '/connectors/lines/offsets')).body.offsets?.length,
      );

      const client = await admin();
      const state = async () => ({
        topics: (await client.listTopics()).filter((name) => name.startsWith(g.id)).sort(),
        ends: await Promise.all(keys.map(([, topic]) => client.fetchTopicOffsets(topic))),
        group: (await client.describeGroups([theirs])).groups,
      });
      const before = await state();
      for (const [key, name] of [['group.id', theirs], ...keys]) {
        const { code, stderr } = await g.run(['--rest-port', 0], { [key]: name }).ended;
        expect([code, stderr]).toEqual([
          1,
          expect.stringMatching(`"${name}".*Kafka Connect.*Choose another ${key}`),
        ]);
      }
      expect(await state()).toEqual(before);
    },
    300_000,
  );
});
