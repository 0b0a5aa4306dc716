import { setTimeout } from 'node:timers/promises';
import pg from 'pg';
import { expect, it, onTestFinished } from 'vitest';
import { kafkaClasspath, runKafkaTool, startKafkaCluster } from '../servers/kafka.ts';
import { startOpenSearch } from '../servers/opensearch.ts';
import { noPostgres, startPostgres } from '../servers/postgres.ts';
import { missing } from '../servers/programs.ts';
import { duck } from '../support/duckdb.ts';
import { kafkaClient, workerGroup } from '../support/group.ts';
import { writeConfigs } from '../support/headrace.ts';
import { until } from '../support/until.ts';
import { pipeline, searchClient } from './pipeline.ts';

const FIRST_ROWS = 1000;
const PATIENCE_MS = 240_000;
const NAMES = ['capture', 'search', 'lake'];

async function started(starting) {
  const server = await starting;
  onTestFinished(() => server?.stop?.());
  return server;
}

/** Inserts three rows a transaction until it is stopped. */
async function steadyLoad(url: string) {
  const client = new pg.Client(url).on('error', () => {});
  await client.connect();
  let isOn = true;
  const running = (async () => {
    for (; isOn; await setTimeout(100))
      await client.query('insert into items select from generate_series(1, 3)');
    await client.end();
  })();
  const stop = () => ((isOn = false), running);
  onTestFinished(stop);
  return { stop };
}

it.skipIf(noPostgres || !kafkaClasspath)(
  'brings each row once to the topic, to Parquet and to the index, on three brokers and three workers that fail in turn',
  async (test) => {
    const scratch = process.env.HEADRACE_TEST_OPENSEARCH;
    const [kafka, opensearch, postgres] = await Promise.all([
      started(startKafkaCluster()),
      started(scratch ? { url: scratch } : startOpenSearch()),
      // A frozen worker keeps the slot for this long.
      started(startPostgres(['wal_level=logical', 'wal_sender_timeout=10s'])),
    ]);
    if (missing('OpenSearch (installed through micromamba)', opensearch)) test.skip();
    await postgres.query(`create table items (id serial primary key, note text not null default md5(random()::text));
      insert into items select from generate_series(1, ${FIRST_ROWS})`);

    const json = 'org.apache.kafka.connect.json.JsonConverter';
    const group = workerGroup(kafka.address, {
      ...{ 'key.converter': json, 'value.converter': json },
      ...{ 'exactly.once.source.support': 'enabled', 'task.shutdown.graceful.timeout.ms': 10_000 },
    });
    const [topic, search] = [`${group.id}.public.items`, searchClient(opensearch.url)];
    const sinks = pipeline(
      { searchUrl: opensearch.url, dir: group.dir, prefix: `${group.id}.public` },
      { search: { 'tasks.max': 3 }, lake: { 'tasks.max': 3, 'flush.size': 20 } },
    );
    const files = writeConfigs(group.dir, {
      capture: {
        ...{
          'connector.class': 'PostgresConnector',
          'topic.prefix': group.id,
          'exactly.once.support': 'required',
        },
        ...{ 'database.hostname': '127.0.0.1', 'database.port': postgres.port },
        ...{ 'database.user': 'postgres', 'database.dbname': 'postgres' },
        ...{ transforms: 'row', 'transforms.row.type': 'io.debezium.transforms.ExtractNewRecordState' },
        'topic.creation.default.partitions': 3,
        'topic.creation.default.replication.factor': 3,
        'topic.creation.default.min.insync.replicas': 2,
      },
      search: sinks.search,
      lake: sinks.lake,
    });
    const start = () => group.start({ args: [files] });
    let workers = await Promise.all([start(), start(), start()]);
    const everyWorker = [...workers];
    test.onTestFailed(() => everyWorker.forEach(({ id, output }) => console.error(id, output.stderr)));

    const tasks = async () => {
      const all = await Promise.all(NAMES.map((name) => workers[0].tasks(name)));
      expect(all.flat().filter(({ state }) => state === 'FAILED')).toEqual([]);
      return all;
    };
    const soon = (what, condition) =>
      until(what, async () => (await setTimeout(200), await tasks(), condition()), PATIENCE_MS);
    const lastId = async () => (await postgres.query('select max(id) as id from items'))[0].id;
    const filedUpTo = async () =>
      (await workers[0].get('/connectors/lake/offsets')).offsets?.reduce(
        (sum, { offset }) => sum + offset.kafka_offset,
        0,
      );
    /** All that the table holds now reaches the index, and the lake commits more. */
    const flows = async (after: string) => {
      const [rows, filed] = [await lastId(), (await filedUpTo()) ?? 0];
      await soon(`the index after ${after}`, async () => (await search.count(topic)) >= rows);
      await soon(`the lake after ${after}`, async () => (await filedUpTo()) > filed);
    };
    const partitions = async () => (await workers[0].get(`/topics/${topic}`)).partitions ?? [];
    const inSync = () =>
      soon(
        'three replicas in sync',
        async () => (await partitions()).filter(({ isr }) => isr.length === 3).length === 3,
      );
    const allAtWork = () =>
      soon('tasks on three workers', async () => {
        const all = (await tasks()).flat().filter(({ state }) => state === 'RUNNING');
        return all.length === 7 && new Set(all.map(({ worker_id }) => worker_id)).size === 3;
      });
    /** The worker that runs the source, and some of the sinks' tasks too. It is no longer asked anything. */
    const takeVictim = async () => {
      await allAtWork();
      const [[{ worker_id: id }]] = await tasks();
      const victim = workers.find((worker) => worker.id === id);
      workers = workers.filter((worker) => worker !== victim);
      return victim;
    };

    await soon('the snapshot', async () => (await search.count(topic)) === FIRST_ROWS);
    const load = await steadyLoad(postgres.url());
    await flows('the snapshot');
    await inSync();

    const [{ leader }] = await partitions();
    await kafka.kill(leader);
    await flows("a leader's death");
    const restarted = kafka.restart(leader);

    await (await takeVictim()).kill('SIGKILL');
    await flows("a worker's death");
    workers.push(await start());
    everyWorker.push(workers.at(-1));

    const frozen = await takeVictim();
    frozen.child.kill('SIGSTOP');
    await soon('it to be dropped', async () => (await workers[0].get('/workers')).length === 2);
    await flows("a worker's freezing");
    frozen.child.kill('SIGCONT');
    workers.push(frozen);
    await allAtWork();
    await flows('its waking');

    // With as many replicas as brokers, a partition moves only by way of fewer: its leader's copy goes, and is made again.
    await restarted;
    await inSync();
    const [now, admin] = [await partitions(), kafkaClient(kafka.address).admin()];
    onTestFinished(() => admin.disconnect());
    for (const replicasOf of [(others) => others, (others, old) => [...others, old]]) {
      const plan = now.map(({ partition, leader: old }) => ({
        partition,
        replicas: replicasOf(
          kafka.ids.filter((id) => id !== old),
          old,
        ),
      }));
      await admin.alterPartitionReassignments({ topics: [{ topic, partitionAssignment: plan }] });
      await soon('the reassignment', async () => {
        const found = await partitions();
        return (
          found.length === 3 &&
          found.every(({ replicas }, at) => String(replicas) === String(plan[at].replicas))
        );
      });
      await flows('a reassignment');
    }

    await inSync();
    await Promise.all([1, 2].map(kafka.kill));
    const [{ lsn }] = await postgres.query('select pg_current_wal_lsn() as lsn');
    const rowsBefore = await lastId();
    await soon('the source to wait', async () => {
      const [[{ state, waiting }]] = await tasks();
      return (waiting || state !== 'RUNNING') && (await lastId()) > rowsBefore + 200;
    });
    expect(await search.count(topic)).toBeLessThanOrEqual(rowsBefore);
    const slots = await postgres.query('select confirmed_flush_lsn <= $1 as held from pg_replication_slots', [
      lsn,
    ]);
    expect(slots).toEqual([{ held: true }]);
    await Promise.all([1, 2].map(kafka.restart));
    await flows('two brokers were down');

    await load.stop();
    const table = await postgres.query('select id, note from items order by id');
    const byId = (rows) => rows.map(({ id, note }) => ({ id, note })).sort((a, b) => a.id - b.id);
    await soon('the last row', async () => (await search.count(topic)) >= table.length);
    expect(byId((await search.all(topic)).map(({ _source }) => _source))).toEqual(table);

    // Once the source has stopped, --once drains the lake to the very end of the topic, so a late repeat would show.
    expect((await workers[0].call('PUT', '/connectors/capture/stop')).status).toBe(204);
    await Promise.all(workers.map((worker) => worker.kill('SIGTERM')));
    const [drained, consumed] = await Promise.all([
      group.run(['--once']).ended,
      runKafkaTool('console-consumer', [
        ...['--bootstrap-server', kafka.address, '--topic', topic, '--from-beginning'],
        ...['--isolation-level', 'read_committed', '--max-messages', String(table.length)],
      ]),
    ]);
    expect(drained.code, drained.stdout + drained.stderr).toBe(0);
    expect(byId(await duck(`select id, note from '${group.dir}/lake/topics/${topic}/*/*.parquet'`))).toEqual(
      table,
    );
    expect(
      byId(
        consumed.stdout
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line).payload),
      ),
    ).toEqual(table);
  },
  1_200_000,
);
