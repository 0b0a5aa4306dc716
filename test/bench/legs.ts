// Each leg of the main job, and the limit that it is compared with. Every leg checks that its output is complete.
import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { searchClient } from '../e2e/pipeline.ts';
import { duck } from '../support/duckdb.ts';
import { MAIN, writeConfigs } from '../support/headrace.ts';
import { measureNode, run, seconds } from './measure.ts';

/** About what a source sends: batches of a thousand rows, eight megabytes before it waits. */
const [BATCH_ROWS, ROW_BYTES, BATCHES_IN_FLIGHT] = [1000, 800, 10];

export async function fillTable(postgres, rows: number): Promise<void> {
  await postgres.query(`drop table if exists orders;
    create table orders (id bigint not null, customer int not null, product text not null, note text,
      total numeric(10,2) not null, paid boolean not null, placed_at timestamp(3) not null);
    insert into orders select n, n % 50000, 'product ' || n % 1000, md5(n::text), n % 100000 / 100.0, n % 3 = 0,
      timestamp '2026-01-01' + n * interval '1.001 s' from generate_series(1, ${rows}) n;
    alter table orders add primary key (id)`);
  await postgres.query('vacuum freeze analyze orders');
  await postgres.query('checkpoint');
}

/** One `headrace run --once` with default settings. Its connectors are then deleted, and their topic stays. */
export async function runOnce(dir, rows, ...configs) {
  // A new name has no offsets, so it starts from the beginning.
  const named = Object.fromEntries(configs.map((config) => [crypto.randomUUID(), config]));
  const folder = writeConfigs(dir, named);
  const result = await measureNode([MAIN, 'run', folder, '--once', '--json'], dir);
  expect(JSON.parse(result.stdout).connectors).toMatchObject(
    configs.map(() => ({ result: 'done', records: rows })),
  );
  fs.rmSync(folder, { recursive: true });
  for (const name of Object.keys(named)) {
    await run(process.execPath, [MAIN, 'connectors', 'delete', name, '--data-dir', 'headrace-data'], {
      cwd: dir,
    });
  }
  return result;
}

const source = (postgres) => ({
  'connector.class': 'JdbcSource',
  'connection.url': postgres.jdbcUrl(),
  mode: 'bulk',
  'key.mode': 'primary_key',
});
const search = (searchUrl) => ({
  'connector.class': 'ElasticsearchSink',
  'connection.url': searchUrl,
  topics: 'orders',
});
const lake = { 'connector.class': 'ParquetSink', 'store.url': 'file:./lake', topics: 'orders' };

export function tableToTopic(dir, postgres, rows, ...sinks) {
  fs.rmSync(`${dir}/headrace-data`, { recursive: true, force: true });
  return runOnce(dir, rows, source(postgres), ...sinks);
}

export function copyOut(postgres) {
  return seconds(() =>
    run(postgres.psql, [postgres.url(), '-o', '/dev/null', '-c', 'copy orders to stdout']),
  );
}

async function intoLake(dir, rows, load) {
  const result = await load();
  expect(await duck(`select count(distinct id)::int n from '${dir}/lake/**/*.parquet'`)).toEqual([
    { n: rows },
  ]);
  fs.rmSync(`${dir}/lake`, { recursive: true });
  return result;
}

async function intoIndex(searchUrl, rows, load) {
  await fetch(`${searchUrl}/orders`, { method: 'DELETE' });
  const result = await load();
  expect(await searchClient(searchUrl).count('orders')).toBe(rows);
  return result;
}

export function topicToParquet(dir, rows) {
  return intoLake(dir, rows, () => runOnce(dir, rows, lake));
}

export function topicToIndex(dir, searchUrl, rows) {
  return intoIndex(searchUrl, rows, () => runOnce(dir, rows, search(searchUrl)));
}

export function wholePipeline(dir, postgres, searchUrl, rows) {
  return intoLake(dir, rows, () =>
    intoIndex(searchUrl, rows, () => tableToTopic(dir, postgres, rows, lake, search(searchUrl))),
  );
}

export async function appendToLog(dir, rows) {
  const script = path.join(import.meta.dirname, 'append.js');
  const { stdout, peak } = await measureNode(
    [script, 'log', rows / BATCH_ROWS, BATCH_ROWS, ROW_BYTES, BATCHES_IN_FLIGHT],
    dir,
  );
  fs.rmSync(`${dir}/log`, { recursive: true });
  expect(JSON.parse(stdout).rows).toBe(rows);
  return { ...JSON.parse(stdout), peak };
}

/** The same bytes to a plain file, with an fsync after as many as the log's writers keep in flight. */
export async function rawWrite(dir, rows, bytes) {
  const chunk = Buffer.alloc(Math.round((bytes / rows) * BATCH_ROWS), 'x');
  const file = fs.openSync(`${dir}/raw`, 'w');
  const time = await seconds(() => {
    for (let written = 1; written <= rows / BATCH_ROWS; written++) {
      fs.writeSync(file, chunk);
      if (written % BATCHES_IN_FLIGHT === 0) fs.fdatasyncSync(file);
    }
    fs.fdatasyncSync(file);
  });
  fs.closeSync(file);
  fs.rmSync(`${dir}/raw`);
  return time;
}
