// The JDBC source and sink on Postgres, with Avro on the topic, against psql's COPY. Every output is checked.
import fs from 'node:fs';
import { expect, onTestFinished } from 'vitest';
import { startPostgres } from '../servers/postgres.ts';
import { tempDir } from '../support/temp-dir.ts';
import { copyOut, fillTable, runOnce } from './legs.ts';
import { megabytes, report, run, seconds, whole } from './measure.ts';
import { compare } from './pipeline.ts';

const ROWS = Number(process.env.HEADRACE_BENCH_ROWS ?? 1_000_000);
const AVRO = { 'value.converter': 'io.confluent.connect.avro.AvroConverter' };

async function database() {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  return postgres;
}

function tableToTopic(dir, postgres, rows) {
  fs.rmSync(`${dir}/headrace-data`, { recursive: true, force: true });
  const source = { 'connector.class': 'JdbcSource', mode: 'bulk', 'table.whitelist': 'orders' };
  return runOnce(dir, rows, { ...source, 'connection.url': postgres.jdbcUrl(), ...AVRO });
}

/** Loads an empty table that is like the source's, with its primary key, and compares the two. */
async function intoTable(postgres, load) {
  await postgres.query('drop table if exists loaded; create table loaded (like orders including all)');
  await postgres.query('checkpoint');
  const result = await load();
  const digest = (table) =>
    postgres.query(`select count(*), sum(hashtextextended(t::text, 0)) from ${table} t`);
  expect(await digest('loaded')).toEqual(await digest('orders'));
  return result;
}

function topicToTable(dir, postgres, rows) {
  const sink = { 'connector.class': 'JdbcSink', topics: 'orders', 'table.name.format': 'loaded' };
  return intoTable(postgres, () =>
    runOnce(dir, rows, { ...sink, 'connection.url': postgres.jdbcUrl(), ...AVRO }),
  );
}

export async function benchSql(): Promise<void> {
  const [postgres, dir] = [await database(), tempDir()];
  await fillTable(postgres, ROWS);
  const psql = (command) => run(postgres.psql, [postgres.url(), '-c', command], { cwd: dir });
  await psql("\\copy orders to 'orders.copy'");
  const copyIn = () => intoTable(postgres, () => seconds(() => psql("\\copy loaded from 'orders.copy'")));
  const reading = (rows) =>
    compare(
      `table → topic, ${whole(rows)} rows`,
      () => tableToTopic(dir, postgres, rows),
      'psql COPY out',
      () => copyOut(postgres),
      rows,
    );
  const legs = [
    await reading(ROWS),
    await compare(
      `topic → table, ${whole(ROWS)} rows`,
      () => topicToTable(dir, postgres, ROWS),
      'psql COPY in',
      copyIn,
    ),
  ];
  // The start is a sixth of the shorter read.
  await fillTable(postgres, 5 * ROWS);
  legs.push(await reading(5 * ROWS));
  report('With Avro, median and range of 3 runs', [
    ['LEG', 'ROWS/S', 'PEAK MEMORY', 'LIMIT', 'ROWS/S', 'RATIO'],
    ...legs,
  ]);
}

export async function benchSqlMemory(): Promise<void> {
  const [postgres, dir] = [await database(), tempDir()];
  const sizes = [ROWS, 10 * ROWS];
  const peaks = { 'table → topic': [], 'topic → table': [] };
  for (const rows of sizes) {
    await fillTable(postgres, rows);
    peaks['table → topic'].push((await tableToTopic(dir, postgres, rows)).peak);
    peaks['topic → table'].push((await topicToTable(dir, postgres, rows)).peak);
  }
  report('Peak memory with Avro, one run each', [
    ['LEG', ...sizes.map((size) => `${whole(size)} ROWS`), 'RATIO'],
    ...Object.entries(peaks).map(([name, [small, large]]) => [
      name,
      megabytes(small),
      megabytes(large),
      (large / small).toFixed(2),
    ]),
  ]);
}
