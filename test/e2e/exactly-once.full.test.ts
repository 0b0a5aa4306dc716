import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { promisify } from 'node:util';
import { expect, it, onTestFailed, onTestFinished } from 'vitest';
import { noMariadb, startMysql } from '../servers/mysql.ts';
import { noPostgres, startPostgres } from '../servers/postgres.ts';
import { missing, onPath } from '../servers/programs.ts';
import { runWorker, writeConfigs } from '../support/headrace.ts';
import { tempDir } from '../support/temp-dir.ts';
import { until } from '../support/until.ts';

const [FIRST_ROWS, ROUNDS, ROUND_ROWS] = [8000, 3, 2000];
const ROWS = FIRST_ROWS + ROUNDS * ROUND_ROWS;
const range = (from, to) => Array.from({ length: to - from + 1 }, (_, at) => from + at);

/** The number in each record of a topic, as librdkafka reads them. */
async function numbersIn({ kafkaAddress }, topic, isolation = 'read_committed') {
  const args = ['-C', '-b', kafkaAddress, '-t', topic, '-e', '-q', '-X', `isolation.level=${isolation}`];
  const { stdout } = await promisify(execFile)('kcat', [...args, '-X', 'fetch.wait.max.ms=10'], {
    maxBuffer: 2 ** 28,
  });
  return [...stdout.matchAll(/row-(\d+)/g)].map(([, number]) => Number(number)).sort((a, b) => a - b);
}

it.skipIf(noPostgres || noMariadb || missing('kcat', onPath('kcat')))(
  'shows a read_committed consumer each row once, through kills in snapshots and streams and a long pause',
  async () => {
    const [postgres, maria] = await Promise.all([
      startPostgres(['wal_level=logical']),
      startMysql('mariadb'),
    ]);
    onTestFinished(() => Promise.all([postgres.stop(), maria.stop()]));
    const cwd = tempDir();
    fs.mkdirSync(`${cwd}/in`);
    fs.mkdirSync(`${cwd}/done`);
    fs.mkdirSync(`${cwd}/bad`);
    await postgres.query(`create table keyed (id int primary key, name text); create table keyless (name text);
      alter table keyless replica identity full; create table polled (at timestamp not null, name text)`);
    await maria.query(`create database shop; create table shop.keyed (id int primary key, name text);
      create table shop.keyless (name text)`);
    async function add(from, to) {
      const rows = `from generate_series(${from}, ${to}) n`;
      // Seven rows share each time, so ties span the source's batches.
      await postgres.query(`insert into keyed select n, 'row-' || n ${rows}; insert into keyless select 'row-' || n ${rows};
        insert into polled select timestamp '2020-01-01' + (${from} + n / 7) * interval '1 second', 'row-' || n ${rows}`);
      await maria.query(`use shop; insert into keyed select seq, concat('row-', seq) from seq_${from}_to_${to};
        insert into keyless select concat('row-', seq) from seq_${from}_to_${to}`);
      const lines = range(from, to)
        .map((n) => `row-${n}\n`)
        .join('');
      fs.appendFileSync(`${cwd}/log.txt`, lines);
      fs.writeFileSync(`${cwd}/next`, lines);
      fs.renameSync(`${cwd}/next`, `${cwd}/in/${from}.txt`);
    }
    await add(1, FIRST_ROWS);

    const capture = { 'database.hostname': '127.0.0.1', 'max.batch.size': 100 };
    const sources = {
      postgres: {
        ...{ 'connector.class': 'PostgresConnector', ...capture, 'database.port': postgres.port },
        ...{ 'database.user': 'postgres', 'database.dbname': 'postgres', 'topic.prefix': 'pg' },
        'table.include.list': 'public.key.*',
      },
      maria: {
        ...{ 'connector.class': 'MariaDbConnector', ...capture, 'database.port': maria.port },
        ...{ 'database.user': 'root', 'database.server.id': 77, 'topic.prefix': 'my' },
        ...{ 'database.include.list': 'shop', 'transaction.boundary': 'interval' },
        'transaction.boundary.interval.ms': 20,
      },
      jdbc: {
        ...{
          'connector.class': 'JdbcSource',
          'connection.url': postgres.jdbcUrl(),
          'table.whitelist': 'polled',
        },
        ...{
          mode: 'timestamp',
          'timestamp.column.name': 'at',
          'batch.max.rows': 100,
          'poll.interval.ms': 50,
        },
        'topic.prefix': 'jdbc.',
      },
      tail: { 'connector.class': 'FileStreamSource', file: 'log.txt', topic: 'lines', 'batch.size': 100 },
      spool: {
        ...{ 'connector.class': 'SpoolDirLineDelimitedSourceConnector', 'input.file.pattern': '.*\\.txt' },
        ...{
          'input.path': 'in',
          'finished.path': 'done',
          'error.path': 'bad',
          topic: 'spooled',
          'batch.size': 100,
        },
      },
    };
    const strict = Object.entries(sources).map(([name, config]) => [
      name,
      { ...config, 'exactly.once.support': 'required' },
    ]);
    const configs = writeConfigs(cwd, Object.fromEntries(strict));
    const settings = {
      'exactly.once.source.support': 'enabled',
      'value.converter': 'JsonConverter',
      'value.converter.schemas.enable': false,
    };
    fs.writeFileSync(`${cwd}/worker.json`, JSON.stringify({ ...settings, 'task.retry.backoff.max.ms': 100 }));
    const start = () => runWorker([configs, '--worker-config', 'worker.json'], { cwd });
    const ends = async (worker) =>
      Object.fromEntries(
        (await worker.get('/topics')).map(({ name, partitions }) => [name, partitions[0].endOffset]),
      );
    const moved = async (worker, topic) => {
      const before = (await ends(worker))[topic] ?? 0;
      await until(
        `${topic} to grow`,
        async () => (await ends(worker))[topic] > Math.min(before, FIRST_ROWS - 1),
      );
    };
    const tables = ['pg.public.keyed', 'pg.public.keyless', 'my.shop.keyed', 'my.shop.keyless'];
    const topics = [...tables, 'jdbc.polled', 'lines', 'spooled'];

    let worker = await start();
    onTestFailed(() => console.error(worker.output.stderr));
    for (const topic of ['jdbc.polled', 'my.shop.keyed', 'pg.public.keyless', 'my.shop.keyless']) {
      await moved(worker, topic);
      await worker.kill('SIGKILL');
      worker = await start();
    }
    for (const topic of tables)
      await until(
        `the snapshot in ${topic}`,
        async () => (await numbersIn(worker, topic)).length >= FIRST_ROWS,
      );
    for (const round of range(1, ROUNDS)) {
      const before = await ends(worker);
      worker.child.kill('SIGSTOP');
      await add(FIRST_ROWS + (round - 1) * ROUND_ROWS + 1, FIRST_ROWS + round * ROUND_ROWS);
      worker.child.kill('SIGCONT');
      await until('the stream', async () => (await ends(worker))[tables[round]] > before[tables[round]]);
      if (round === ROUNDS) break;
      await worker.kill('SIGKILL');
      worker = await start();
    }

    let written = 0;
    for (const topic of topics) {
      await until(
        `the last row in ${topic}`,
        async () => new Set(await numbersIn(worker, topic)).size === ROWS,
      );
      expect(await numbersIn(worker, topic), topic).toEqual(range(1, ROWS));
      written += (await numbersIn(worker, topic, 'read_uncommitted')).length;
    }
    expect(written, 'the kills must have cut transactions short').toBeGreaterThan(topics.length * ROWS);
  },
  240_000,
);
