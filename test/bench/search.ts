// The Elasticsearch sink against the limit of any sink: posting its own requests, made beforehand.
import { once } from 'node:events';
import http from 'node:http';
import os from 'node:os';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { searchClient } from '../e2e/pipeline.ts';
import { startOpenSearch } from '../servers/opensearch.ts';
import { startPostgres } from '../servers/postgres.ts';
import { onPath } from '../servers/programs.ts';
import { tempDir } from '../support/temp-dir.ts';
import { fillTable, runOnce } from './legs.ts';
import { median, megabytes, report, run, seconds, whole } from './measure.ts';

const ROWS = Number(process.env.HEADRACE_BENCH_ROWS ?? 1_000_000);
const RUNS = 3;
/** The sink's defaults. */
const [BULK_ROWS, BULKS_IN_FLIGHT] = [2000, 5];

const FORMATS = {
  'Plain JSON': {
    'key.converter': 'JsonConverter',
    'key.converter.schemas.enable': 'false',
    'value.converter': 'JsonConverter',
    'value.converter.schemas.enable': 'false',
  },
  'JSON with schemas': {},
};

const sink = (url, format) => ({
  'connector.class': 'ElasticsearchSink',
  'connection.url': url,
  topics: 'orders',
  ...format,
});

function send(url, method, body?): Promise<{ status: number; body: Buffer }> {
  return new Promise((resolve, reject) => {
    const answered = async (response) =>
      resolve({ status: response.statusCode, body: await buffer(response) });
    http
      .request(url, { method, headers: { 'content-type': 'application/json' } }, answered)
      .on('error', reject)
      .end(body);
  });
}

/** Runs the sink through a relay, and gives what it sent, with the lines of its bulk requests cut into full ones. */
async function recordRequests(dir, url, format) {
  const [setup, bodies, lines] = [[], [], []];
  let bulkPath;
  const relay = http.createServer(async (request, response) => {
    const body = await buffer(request);
    if (request.url.includes('_bulk')) {
      bulkPath = request.url;
      lines.push(...body.toString().split(/(?<=\n)/));
      while (lines.length >= 2 * BULK_ROWS) bodies.push(Buffer.from(lines.splice(0, 2 * BULK_ROWS).join('')));
    } else if (request.method === 'PUT') setup.push({ path: request.url, body });
    const answer = await send(url + request.url, request.method, body);
    response.writeHead(answer.status, { 'content-type': 'application/json' }).end(answer.body);
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  await runOnce(dir, ROWS, sink(`http://127.0.0.1:${relay.address().port}`, format)).finally(() =>
    relay.close(),
  );
  if (lines.length > 0) bodies.push(Buffer.from(lines.join('')));
  return { setup, bulkPath, bodies };
}

async function post(url, { setup, bulkPath, bodies }): Promise<void> {
  for (const { path, body } of setup) expect((await send(url + path, 'PUT', body)).status).toBe(200);
  const queue = bodies.values();
  const lane = async () => {
    for (const body of queue) {
      // Only the start of the answer is read, as a hand-written loader might.
      const answer = await send(url + bulkPath, 'POST', body);
      expect(answer.body.toString('latin1', 0, 16)).toContain('"errors":false');
    }
  };
  await Promise.all(Array.from({ length: BULKS_IN_FLIGHT }, lane));
}

async function compare(dir, url, format): Promise<string[]> {
  const complete = async (load) => {
    const result = await load();
    expect(await searchClient(url).count('orders')).toBe(ROWS);
    await send(`${url}/orders`, 'DELETE');
    return result;
  };
  // This first load also warms the server's JVM, and is not counted.
  const requests = await complete(() => recordRequests(dir, url, format));
  const [ours, limits] = [[], []];
  for (let turn = 0; turn < RUNS; turn++) {
    ours.push(await complete(() => runOnce(dir, ROWS, sink(url, format))));
    limits.push(ROWS / (await complete(() => seconds(() => post(url, requests)))));
  }
  const rates = ours.map((each) => ROWS / each.seconds);
  const spread = (values) =>
    `${whole(median(values))} (${whole(Math.min(...values))} to ${whole(Math.max(...values))})`;
  const peak = megabytes(Math.max(...ours.map((each) => each.peak)));
  return [spread(rates), peak, spread(limits), (median(rates) / median(limits)).toFixed(2)];
}

export async function benchSearch(): Promise<void> {
  const topics = Object.entries(FORMATS).map(([name, format]) => ({ name, format, dir: tempDir() }));
  const postgres = await startPostgres();
  try {
    await fillTable(postgres, ROWS);
    const source = { 'connector.class': 'JdbcSource', 'connection.url': postgres.jdbcUrl(), mode: 'bulk' };
    for (const { dir, format } of topics)
      await runOnce(dir, ROWS, { ...source, 'key.mode': 'primary_key', ...format });
  } finally {
    await postgres.stop();
  }
  const server = await startOpenSearch('1g');
  if (!server)
    return console.warn('Skipping the index: OpenSearch (installed through micromamba) was not found.');
  onTestFinished(() => server.stop());

  const rows = [
    ['TOPIC', 'CORES', 'SINK, WITH ITS START (ROWS/S)', 'PEAK MEMORY', 'READY-MADE BODIES (ROWS/S)', 'RATIO'],
  ];
  const wanted = process.env.HEADRACE_BENCH_CORES;
  for (const { name, dir, format } of wanted === 'apart' ? [] : topics)
    rows.push([name, 'shared with the server', ...(await compare(dir, server.url, format))]);

  // As when the server is another machine: neither client can take time from it.
  const last = os.availableParallelism() - 1;
  if (wanted !== 'shared' && last > 0 && onPath('taskset')) {
    const pin = (pid, cores) => run('taskset', ['--all-tasks', '--cpu-list', '--pid', cores, String(pid)]);
    await Promise.all([pin(process.pid, '0'), pin(server.pid, `1-${last}`)]);
    const { name, dir, format } = topics.at(-1);
    rows.push([name, 'one of its own', ...(await compare(dir, server.url, format))]);
    await pin(process.pid, `0-${last}`);
  }
  report(`${whole(ROWS)} rows into OpenSearch, median and range of ${RUNS} runs`, rows);
}
