// Plain JSON in a topic to Parquet, beside DuckDB on one thread turning the same JSON into Parquet.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { DuckDBInstance } from '@duckdb/node-api';
import { expect } from 'vitest';
import { duck } from '../support/duckdb.ts';
import { tempDir } from '../support/temp-dir.ts';
import { runOnce } from './legs.ts';
import { median, megabytes, report, seconds, whole } from './measure.ts';

const ROWS = Number(process.env.HEADRACE_BENCH_ROWS ?? 2_000_000);
const RUNS = 3;
const FLUSH_SIZES = [1000, 10_000, 100_000];

const orderOf = (n: number) => ({
  id: n,
  customer: n % 50_000,
  product: `product ${n % 1000}`,
  note: createHash('md5').update(String(n)).digest('hex'),
  total: (n % 100_000) / 100,
  paid: n % 3 === 0,
  placed_at: 1_767_225_600_000 + n * 1001,
});

function writeOrders(file: string): void {
  for (let from = 0; from < ROWS; from += 10_000) {
    const orders = Array.from({ length: Math.min(10_000, ROWS - from) }, (_, n) => orderOf(from + n));
    fs.appendFileSync(file, orders.map((order) => `${JSON.stringify(order)}\n`).join(''));
  }
}

/** The same for two sets of files only if they hold the same rows. */
const digestOf = (files: string) =>
  duck(`select count(*), sum(hash(id, customer, product, note, total, paid, placed_at)) from '${files}'`);

/** In a process that is already running, so that its start is left out. */
async function theirs(json: string, parquet: string): Promise<number> {
  const instance = await DuckDBInstance.create(':memory:', {
    threads: '1',
    autoinstall_known_extensions: 'false',
  });
  const connection = await instance.connect();
  try {
    return await seconds(() => connection.run(`copy (from read_json('${json}')) to '${parquet}'`));
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}

/** One `headrace run --once`, whose time includes its start. */
async function ours(dir: string, flushSize: number, digest) {
  const result = await runOnce(dir, ROWS, {
    'connector.class': 'ParquetSink',
    topics: 'orders',
    'store.url': 'file:./lake',
    'flush.size': String(flushSize),
    'value.converter': 'JsonConverter',
    'value.converter.schemas.enable': 'false',
  });
  expect(await digestOf(`${dir}/lake/**/*.parquet`)).toEqual(digest);
  const files = fs
    .readdirSync(`${dir}/lake`, { recursive: true })
    .filter((name) => name.endsWith('.parquet'));
  const bytes = files.reduce((sum, name) => sum + fs.statSync(`${dir}/lake/${name}`).size, 0);
  fs.rmSync(`${dir}/lake`, { recursive: true });
  return { ...result, files: files.length, bytes };
}

export async function benchParquet(): Promise<void> {
  const dir = tempDir();
  const [json, parquet] = [`${dir}/orders.json`, `${dir}/duckdb.parquet`];
  writeOrders(json);
  const source = { 'connector.class': 'FileStreamSource', file: json, topic: 'orders' };
  await runOnce(dir, ROWS, { ...source, 'value.converter': 'StringConverter' });

  const [limits, runs] = [[], FLUSH_SIZES.map(() => [])];
  for (let turn = 0; turn < RUNS; turn++) {
    limits.push(await theirs(json, parquet));
    const digest = await digestOf(parquet);
    for (const [index, size] of FLUSH_SIZES.entries()) runs[index].push(await ours(dir, size, digest));
  }
  const limit = median(limits);
  report(`${whole(ROWS)} JSON records into Parquet with snappy, median of ${RUNS} runs`, [
    ['WRITER', 'RECORDS/S', 'RATIO', 'FILES', 'SIZE', 'PEAK MEMORY'],
    ...runs.map((results, index) => {
      const of = (name) => median(results.map((result) => result[name]));
      return [
        `Headrace, flush.size ${whole(FLUSH_SIZES[index])}, with its start`,
        whole(ROWS / of('seconds')),
        (limit / of('seconds')).toFixed(2),
        whole(of('files')),
        megabytes(of('bytes')),
        megabytes(of('peak')),
      ];
    }),
    ['DuckDB, one thread', whole(ROWS / limit), '', '1', megabytes(fs.statSync(parquet).size), ''],
  ]);
}
