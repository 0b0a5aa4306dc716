// A worker copies a file through a topic, alone and then with a scraper and an open console.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { runWorker } from '../support/headrace.ts';
import { tempDir } from '../support/temp-dir.ts';
import { median, report, seconds, whole } from './measure.ts';

const ROWS = Number(process.env.HEADRACE_BENCH_ROWS ?? 3_000_000);
const RUNS = Number(process.env.HEADRACE_BENCH_RUNS ?? 5);
const LINE = `${'x'.repeat(99)}\n`;
/** Both routes are asked this often, which is far more than Prometheus would. */
const POLL_MS = 1_000;
const IDLE_POLLS = 10;

/** Every thread's time on a CPU, as Linux counts it. */
function cpuSeconds(pid: number): number {
  const times = fs
    .readdirSync(`/proc/${pid}/task`)
    .map((id) => fs.readFileSync(`/proc/${pid}/task/${id}/schedstat`, 'utf8'));
  return times.reduce((total, line) => total + parseInt(line), 0) / 1e9;
}

async function poll(url: string): Promise<void> {
  for (const route of ['/overview', '/metrics'])
    expect(await (await fetch(url + route)).text()).toContain('partition');
  await sleep(POLL_MS);
}

async function copy(input: string, isWatched: boolean, afterwards?) {
  const dir = tempDir();
  const output = path.join(dir, 'out');
  const worker = await runWorker([], { cwd: dir });
  const put = async (name, config) => {
    const request = {
      method: 'PUT',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(config),
    };
    expect((await fetch(`${worker.url}/connectors/${name}/config`, request)).status).toBe(201);
  };
  let isCopying = true;
  if (isWatched) await poll(worker.url);
  const polling = (async () => {
    while (isWatched && isCopying) await poll(worker.url);
  })();
  const time = await seconds(async () => {
    await put('in', { 'connector.class': 'FileStreamSource', file: input, topic: 't' });
    await put('out', { 'connector.class': 'FileStreamSink', file: output, topics: 't' });
    while ((fs.statSync(output, { throwIfNoEntry: false })?.size ?? 0) < ROWS * LINE.length) await sleep(20);
  });
  isCopying = false;
  await polling;
  expect(fs.statSync(output).size).toBe(ROWS * LINE.length);
  await afterwards?.(worker);
  await worker.kill('SIGTERM');
  fs.rmSync(dir, { recursive: true });
  return ROWS / time;
}

export async function benchConsoleCost(): Promise<void> {
  const input = path.join(tempDir(), 'in');
  fs.writeFileSync(input, Buffer.alloc(ROWS * LINE.length, LINE));
  let pollSeconds;
  // The idle worker's own work is counted too, so this is an upper bound for a pipeline with no lag.
  const measurePolls = async ({ url, child }) => {
    const before = cpuSeconds(child.pid);
    for (let turn = 0; turn < IDLE_POLLS; turn++) await poll(url);
    pollSeconds = (cpuSeconds(child.pid) - before) / IDLE_POLLS;
  };
  const [alone, watched] = [[], []];
  for (let turn = 0; turn < RUNS; turn++)
    for (const isWatched of turn % 2 ? [true, false] : [false, true])
      (isWatched ? watched : alone).push(
        await copy(input, isWatched, isWatched && turn === 0 ? measurePolls : undefined),
      );
  const spread = (rates) =>
    `${whole(median(rates))} (${whole(Math.min(...rates))} to ${whole(Math.max(...rates))})`;
  report(`The cost of /overview and /metrics, each once a second, on ${whole(ROWS)} lines`, [
    ['Records a second, alone', spread(alone)],
    ['Records a second, watched', spread(watched)],
    ['Throughput lost', `${(100 * (1 - median(watched) / median(alone))).toFixed(1)}%`],
    [
      'CPU for one pair of requests',
      `${(pollSeconds * 1000).toFixed(1)} ms, or ${((pollSeconds * 1e5) / POLL_MS).toFixed(2)}% of a core`,
    ],
  ]);
}
