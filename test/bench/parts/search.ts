// The Elasticsearch sink against the limit of any sink: posting its own requests, made beforehand.
import { once } from 'node:events';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';
import { expect } from 'vitest';
import { searchClient } from '../../e2e/pipeline.ts';
import * as configs from '../configs.ts';
import { ordersTable } from '../inputs.ts';
import { apart, fresh, inTurn, RUNS, seconds, sized } from '../measure.ts';
import { rateRow, type Row } from '../report/row.ts';
import { sharedOpenSearch, sharedPostgres } from '../servers.ts';
import { startHeadrace } from '../sides.ts';
import { onNewWorker, tenfold } from '../tenfold.ts';
import { tableToTopic } from './sql.ts';

const ROWS = sized(500_000);
/** The sink's defaults. */
const [BULK_ROWS, BULKS_IN_FLIGHT] = [2000, 5];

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
async function recordRequests(url, sink) {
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
  await sink(`http://127.0.0.1:${relay.address().port}`).finally(() => relay.close());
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

export async function search(): Promise<Row[]> {
  const [postgres, { url, pid }, worker] = [
    await sharedPostgres(),
    await sharedOpenSearch(),
    await startHeadrace(),
  ];
  const table = await ordersTable(postgres, ROWS);
  const rows = [];
  for (const [label, schemas] of [
    ['JSON', false],
    ['JSON with schemas', true],
  ]) {
    const format = configs.json(schemas);
    const { topic } = await tableToTopic(worker, postgres, table, ROWS, {
      ...format,
      'key.mode': 'primary_key',
    });
    const sink = (address: string) =>
      worker.drain(fresh('search'), { ...configs.searchSink(topic, address), ...format }, ROWS);
    const complete = (load) => async () => {
      const time = await seconds(load);
      expect(await searchClient(url).count(topic)).toBe(ROWS);
      await send(`${url}/${topic}`, 'DELETE');
      return { rate: ROWS / time };
    };
    let requests;
    await complete(async () => (requests = await recordRequests(url, sink)))();
    // The recording warms the worker, but a server that has just started needs more.
    const contestants = { ours: complete(() => sink(url)), theirs: complete(() => post(url, requests)) };
    const add = (work: string, { ours, theirs }, target?: number) =>
      rows.push(rateRow('tool', `Topic → OpenSearch, ${work}`, ours, 'Ready bulk bodies', theirs, target));
    // Two more runs than usual, since runs differ by about as much as the sides do.
    add(label, await inTurn(contestants, { warmUp: rows.length === 0, runs: RUNS + 2 }), 0.9);
    if (!schemas) continue;
    const alone = await apart(pid, [process.pid, ...worker.pids], () =>
      inTurn(contestants, { warmUp: false }),
    );
    add(`${label}, the server on cores of its own`, alone);
  }
  return rows;
}

export async function growDocuments(): Promise<Row[]> {
  const [postgres, { url }] = [await sharedPostgres(), await sharedOpenSearch()];
  return tenfold('rows, table → topic → OpenSearch', sized(100_000), async (rows) => {
    const table = await ordersTable(postgres, rows);
    return onNewWorker(async (worker) => {
      const format = configs.json(true);
      const source = { ...format, 'key.mode': 'primary_key' };
      const { topic, rate } = await tableToTopic(worker, postgres, table, rows, source);
      const sink = { ...configs.searchSink(topic, url), ...format };
      const time = rows / rate + (await seconds(() => worker.drain('search', sink, rows)));
      expect(await searchClient(url).count(topic)).toBe(rows);
      await send(`${url}/${topic}`, 'DELETE');
      return time;
    });
  });
}
