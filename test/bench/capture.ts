import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Kafka, logLevel } from 'kafkajs';
import { onTestFinished } from 'vitest';
import { DEBEZIUM_VERSION, startConnect } from '../servers/connect.ts';
import { startKafka } from '../servers/kafka.ts';
import { startMysql } from '../servers/mysql.ts';
import { startPostgres } from '../servers/postgres.ts';
import { MAIN, writeConfigs } from '../support/headrace.ts';
import { tempDir } from '../support/temp-dir.ts';
import { measureNode, median, megabytes, report, seconds, whole } from './measure.ts';

const CHANGES = Number(process.env.HEADRACE_BENCH_ROWS ?? 300_000);
const A_TRANSACTION = 100;
const RUNS = 3;
const COLUMNS =
  'id bigint primary key, customer int, name varchar(64), note varchar(200), total decimal(12,2), paid boolean';
const valuesOf = (n, text) =>
  `${n}, ${n} % 1000, md5(${text}), concat('order number ', ${n}), ${n} * 0.01, ${n} % 2 = 0, now()`;

/** What Debezium's and Kafka's manuals suggest for throughput. */
const PEER_TUNING = {
  ...{ 'max.batch.size': 8192, 'max.queue.size': 32_768, 'poll.interval.ms': 50 },
  ...{ 'producer.override.batch.size': 524_288, 'producer.override.linger.ms': 20 },
};

async function postgresShop() {
  const server = await startPostgres(['wal_level=logical', 'max_wal_size=8GB']);
  onTestFinished(() => server.stop());
  await server.query(
    `create table orders (${COLUMNS}, placed timestamp); create publication orders for table orders`,
  );
  let rows = 0;
  return {
    server,
    table: 'public.orders',
    config: (name) => ({
      'connector.class': 'io.debezium.connector.postgresql.PostgresConnector',
      ...{
        'database.hostname': '127.0.0.1',
        'database.port': server.port,
        'database.user': 'postgres',
        'database.dbname': 'postgres',
      },
      ...{
        'plugin.name': 'pgoutput',
        'slot.name': name,
        'publication.name': 'orders',
        'publication.autocreate.mode': 'disabled',
      },
    }),
    insert: (count, each = A_TRANSACTION) =>
      server.query(`do $$ begin for low in ${rows + 1}..${(rows += count)} by ${each} loop
        insert into orders select ${valuesOf('n', 'n::text')} from generate_series(low, low + ${each - 1}) n; commit; end loop; end $$`),
  };
}

async function mysqlShop() {
  const server = await startMysql();
  onTestFinished(() => server.stop());
  await server.query(`create database shop; create table shop.orders (${COLUMNS}, placed datetime(6)); create table shop.steps (n int);
    insert into shop.steps values ${Array.from({ length: A_TRANSACTION }, (_, n) => `(${n + 1})`)}`);
  let [rows, ids] = [0, 100];
  return {
    server,
    table: 'shop.orders',
    config: (name) => ({
      'connector.class': 'io.debezium.connector.mysql.MySqlConnector',
      ...{
        'database.hostname': '127.0.0.1',
        'database.port': server.port,
        'database.user': 'root',
        'database.server.id': ++ids,
      },
      ...{
        'table.include.list': 'shop.orders',
        'schema.history.internal.kafka.topic': `${name}-history`,
        'database.connectionTimeZone': 'UTC',
      },
    }),
    async insert(count) {
      const statements = [];
      for (const end = rows + count; rows < end; rows += A_TRANSACTION)
        statements.push(
          `insert into shop.orders select ${valuesOf(`(n + ${rows})`, `n + ${rows}`)} from shop.steps`,
        );
      await server.query(statements.join(';'));
    },
  };
}

function captureConfig(shop, name, schemas) {
  const converters = ['key', 'value'].flatMap((role) => [
    [`${role}.converter`, 'org.apache.kafka.connect.json.JsonConverter'],
    [`${role}.converter.schemas.enable`, schemas],
  ]);
  return {
    ...shop.config(name),
    'topic.prefix': name,
    'snapshot.mode': 'no_data',
    ...Object.fromEntries(converters),
  };
}

/** Takes a position now. Each later `drain` is one whole `headrace run --once`, which must move just that many records.
 * `started` is its time less that of a run with nothing to move, to set beside a peer whose start is left out. */
async function ours(shop, name, schemas) {
  const dir = tempDir();
  const folder = writeConfigs(dir, { [name]: captureConfig(shop, name, schemas) });
  const run = () => measureNode([MAIN, 'run', folder, '--once', '--json', '--log-level', 'error'], dir);
  await run();
  const start = Math.min((await run()).seconds, (await run()).seconds);
  return async (count) => {
    const result = await run();
    const [{ records }] = JSON.parse(result.stdout).connectors;
    if (records !== count) throw new Error(`Headrace moved ${records} records, not ${count}.`);
    return { ...result, started: result.seconds - start };
  };
}

async function startPeer() {
  const kafka = await startKafka();
  onTestFinished(() => kafka.stop());
  const connect = await startConnect(kafka.address, {}, ['-Xms2g', '-Xmx2g']);
  onTestFinished(() => connect.stop());
  const admin = new Kafka({ brokers: [kafka.address], logLevel: logLevel.NOTHING }).admin();
  await admin.connect();
  onTestFinished(() => admin.disconnect());
  const peakOf = (pid) =>
    1024 * Number(/VmHWM:\s+(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
  return { kafka, connect, admin, peak: () => peakOf(kafka.pid) + peakOf(connect.pid) };
}

/** The same for Debezium. Its time runs from the first record of a drain to the last, so its start is left out. */
async function peer({ kafka, connect, admin }, shop, name, schemas) {
  const topic = `${name}.${shop.table}`;
  const route = `/connectors/${name}`;
  await admin.createTopics({ topics: [{ topic, numPartitions: 1 }], waitForLeaders: false });
  const reaches = async (what, holds) => {
    for (const deadline = Date.now() + 120_000; !(await holds());) {
      if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}.`);
      const { tasks = [] } = (await connect.call('GET', `${route}/status`)).body;
      if (tasks[0]?.state === 'FAILED') throw new Error(`While waiting for ${what}: ${tasks[0].trace}`);
      await setTimeout(100);
    }
  };
  const stop = async () => {
    await connect.call('PUT', `${route}/stop`);
    await reaches(
      'a stop',
      async () => (await connect.call('GET', `${route}/status`)).body.tasks.length === 0,
    );
  };
  const config = {
    ...captureConfig(shop, name, schemas),
    ...PEER_TUNING,
    'schema.history.internal.kafka.bootstrap.servers': kafka.address,
  };
  const created = await connect.call('POST', '/connectors', { name, config });
  if (created.status !== 201) throw new Error(created.body.message);
  const end = async () => Number((await admin.fetchTopicOffsets(topic))[0].high);
  const drain = async (count) => {
    const before = await end();
    await connect.call('PUT', `${route}/resume`);
    await reaches('the first record', async () => (await end()) > before);
    const first = await end();
    const time = await seconds(() => reaches('the last record', async () => (await end()) >= before + count));
    await stop();
    if ((await end()) > before + count + A_TRANSACTION)
      throw new Error('Debezium wrote more records than there were changes.');
    return { seconds: (time * count) / (before + count - first) };
  };
  return { end, stop, drain };
}

/** Debezium stores a position only with a record, so each is given some and then stopped. */
async function prime(shop, peers) {
  const ends = async () => Promise.all(peers.map(({ end }) => end()));
  for (let tries = 0; (await ends()).includes(0); await setTimeout(500)) {
    if (++tries > 120) throw new Error('Debezium captures nothing.');
    await shop.insert(A_TRANSACTION);
  }
  for (let last; `${last}` !== `${(last = await ends())}`;) await setTimeout(2000);
  for (const { stop } of peers) await stop();
}

async function recvlogical({ server }) {
  const file = path.join(tempDir(), 'changes');
  await server.query(`select pg_create_logical_replication_slot('raw', 'pgoutput')`);
  return async () => {
    const [{ lsn }] = await server.query('select pg_current_wal_lsn()::text as lsn');
    const flags = [
      '-d',
      server.url(),
      '-S',
      'raw',
      '--start',
      '-E',
      lsn,
      '-o',
      'proto_version=1',
      '-o',
      'publication_names=orders',
      '-f',
      file,
    ];
    const time = await seconds(async () => {
      const [code] = await once(
        spawn(path.join(path.dirname(server.psql), 'pg_recvlogical'), flags, { stdio: 'inherit' }),
        'exit',
      );
      if (code !== 0) throw new Error('pg_recvlogical failed.');
    });
    if (fs.statSync(file).size < CHANGES * 100) throw new Error('pg_recvlogical did not get every change.');
    fs.rmSync(file);
    return { seconds: time };
  };
}

/** Each reader drains the same backlogs, in turn. The first is a warm-up. */
async function race(shop, readers) {
  const results = Object.fromEntries(Object.keys(readers).map((name) => [name, []]));
  for (let turn = 0; turn <= RUNS; turn++) {
    await shop.insert(CHANGES);
    for (const [name, drain] of Object.entries(readers)) {
      const result = await drain(CHANGES);
      console.error(`${name}: ${whole(CHANGES / result.seconds)} a second`);
      if (turn > 0) results[name].push({ ...result, rate: CHANGES / result.seconds });
    }
  }
  return results;
}

export async function benchCapture(): Promise<void> {
  const jvm = await startPeer();
  const spread = (runs) => {
    const rates = runs.map(({ rate }) => rate);
    return `${whole(median(rates))} (${whole(Math.min(...rates))} to ${whole(Math.max(...rates))})`;
  };
  const ratio = (one, other) =>
    (median(one.map(({ rate }) => rate)) / median(other.map(({ rate }) => rate))).toFixed(2);
  const rows = [];
  for (const [database, open, forms] of [
    ['Postgres', postgresShop, [false, true]],
    ['MySQL', mysqlShop, [false]],
  ]) {
    const shop = await open();
    const peers = [];
    for (const schemas of forms)
      peers.push(await peer(jvm, shop, `${database.toLowerCase()}_${schemas}`, schemas));
    await prime(shop, peers);
    const readers = database === 'Postgres' ? { limit: await recvlogical(shop) } : {};
    for (const schemas of forms) {
      readers[`ours ${schemas}`] = await ours(shop, `ours_${schemas}`, schemas);
      readers[`peer ${schemas}`] = peers[forms.indexOf(schemas)].drain;
    }
    const results = await race(shop, readers);
    for (const schemas of forms) {
      const [own, other, { limit }] = [results[`ours ${schemas}`], results[`peer ${schemas}`], results];
      const peak = megabytes(Math.max(...own.map((run) => run.peak)));
      rows.push([
        `${database}, ${schemas ? 'with' : 'no'} schemas`,
        spread(own),
        peak,
        spread(other),
        ratio(own, other),
        ratio(
          own.map(({ started }) => ({ rate: CHANGES / started })),
          other,
        ),
        limit ? spread(limit) : '',
        limit ? ratio(own, limit) : '',
      ]);
    }
  }
  report(
    `A backlog of ${whole(CHANGES)} changes, median and range of ${RUNS} runs; Kafka and Connect peaked at ${megabytes(jvm.peak())}`,
    [
      [
        'CHANGES A SECOND',
        'HEADRACE',
        'PEAK MEMORY',
        `DEBEZIUM ${DEBEZIUM_VERSION}`,
        'RATIO',
        'WITHOUT OUR START',
        'PG_RECVLOGICAL',
        'RATIO',
      ],
      ...rows,
    ],
  );
}

export async function benchLargeTransaction(): Promise<void> {
  const shop = await postgresShop();
  const drain = await ours(shop, 'ours', false);
  const rows = [];
  for (const count of [0.1, 1].map((share) => share * Number(process.env.HEADRACE_BENCH_ROWS ?? 5_000_000))) {
    await shop.insert(count, count);
    const { seconds: time, peak } = await drain(count);
    rows.push([whole(count), whole(count / time), megabytes(peak)]);
  }
  report('One Postgres transaction, one run each', [['ROWS', 'A SECOND', 'PEAK MEMORY'], ...rows]);
}
