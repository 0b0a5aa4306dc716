// Each leg of the main job, and the limit that it is compared with. Every leg checks that its output is complete.
import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { searchClient } from '../e2e/pipeline.ts';
import { duck } from '../support/duckdb.ts';
import { MAIN, writeConfigs } from '../support/headrace.ts';
import { measureNode, run, seconds } from './measure.ts';

/** What the Elasticsearch sink does by default, so that the limit is posted in the same way. */
const [BULK_ROWS, BULKS_IN_FLIGHT] = [2000, 5];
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

/** One `headrace run --once` of one connector, with default settings. The connector is then deleted, and its topic stays. */
async function runOnce(dir, name, config, rows) {
  const folder = writeConfigs(dir, { [name]: config });
  const result = await measureNode([MAIN, 'run', folder, '--once', '--json'], dir);
  expect(JSON.parse(result.stdout).connectors).toMatchObject([{ result: 'done', records: rows }]);
  fs.rmSync(folder, { recursive: true });
  await run(process.execPath, [MAIN, 'connectors', 'delete', name, '--data-dir', 'headrace-data'], {
    cwd: dir,
  });
  return result;
}

const freshName = (kind) => `${kind}-${crypto.randomUUID()}`;

export function tableToTopic(dir, postgres, rows) {
  fs.rmSync(`${dir}/headrace-data`, { recursive: true, force: true });
  const config = {
    'connector.class': 'JdbcSource',
    'connection.url': postgres.jdbcUrl(),
    mode: 'bulk',
    'key.mode': 'primary_key',
  };
  return runOnce(dir, 'source', config, rows);
}

export function copyOut(postgres) {
  return seconds(() =>
    run(postgres.psql, [postgres.url(), '-o', '/dev/null', '-c', 'copy orders to stdout']),
  );
}

export async function topicToParquet(dir, rows) {
  const result = await runOnce(
    dir,
    freshName('lake'),
    { 'connector.class': 'ParquetSink', 'store.url': 'file:./lake', topics: 'orders' },
    rows,
  );
  expect(await duck(`select count(distinct id)::int n from '${dir}/lake/**/*.parquet'`)).toEqual([
    { n: rows },
  ]);
  fs.rmSync(`${dir}/lake`, { recursive: true });
  return result;
}

export async function topicToIndex(dir, searchUrl, rows) {
  await fetch(`${searchUrl}/orders`, { method: 'DELETE' });
  const config = { 'connector.class': 'ElasticsearchSink', 'connection.url': searchUrl, topics: 'orders' };
  const result = await runOnce(dir, freshName('search'), config, rows);
  expect(await searchClient(searchUrl).count('orders')).toBe(rows);
  return result;
}

/** The documents, ids, versions and mapping that the sink has just written, as bodies ready to post. */
export async function readyBodies(searchUrl) {
  const { mappings } = (await (await fetch(`${searchUrl}/orders/_mapping`)).json()).orders;
  const hits = (await searchClient(searchUrl).all('orders')).sort((a, b) => a._source.id - b._source.id);
  const lines = hits.map(
    ({ _id, _source }, version) =>
      `${JSON.stringify({ index: { _id, version, version_type: 'external_gte' } })}\n${JSON.stringify(_source)}\n`,
  );
  const bodies = [];
  for (let at = 0; at < lines.length; at += BULK_ROWS)
    bodies.push(Buffer.from(lines.slice(at, at + BULK_ROWS).join('')));
  return { mappings, bodies };
}

export async function postBodies(searchUrl, { mappings, bodies }, rows) {
  const send = async (method, route, body, type) =>
    (await fetch(`${searchUrl}/orders${route}`, { method, body, headers: { 'content-type': type } })).json();
  await fetch(`${searchUrl}/orders`, { method: 'DELETE' });
  await send('PUT', '', JSON.stringify({ mappings }), 'application/json');
  const queue = bodies.values();
  const post = async () => {
    for (const body of queue)
      expect(await send('POST', '/_bulk?filter_path=errors', body, 'application/x-ndjson')).toEqual({
        errors: false,
      });
  };
  const time = await seconds(() => Promise.all(Array.from({ length: BULKS_IN_FLIGHT }, post)));
  expect(await searchClient(searchUrl).count('orders')).toBe(rows);
  return time;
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
