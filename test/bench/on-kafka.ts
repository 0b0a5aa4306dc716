// A file into a topic and the topic into a file, by Headrace and by Kafka Connect, with the same configs on one broker.
import fs from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { openCluster } from '../core/cluster/kafka/open.ts';
import { startConnect } from '../servers/connect.ts';
import { startKafka } from '../servers/kafka.ts';
import { KAFKA_VERSION } from '../servers/maven.ts';
import { runWorker } from '../support/headrace.ts';
import { tempDir } from '../support/temp-dir.ts';
import { writeLines } from './files.ts';
import { median, megabytes, report, run, whole } from './measure.ts';

const LINES = Number(process.env.HEADRACE_BENCH_ROWS ?? 1_000_000);
const RUNS = 3;
const STRINGS = 'org.apache.kafka.connect.storage.StringConverter';

const peakOf = (pid) =>
  1024 * Number(/VmHWM:\s+(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);

/** Lines a second, from the last look that saw nothing done to the first that saw all, so the task's start is left out. */
async function rateOf(url: string, name: string, config, progress: () => Promise<number>): Promise<number> {
  const route = `${url}/connectors/${name}`;
  const body = JSON.stringify({ ...config, 'key.converter': STRINGS, 'value.converter': STRINGS });
  const created = await fetch(`${route}/config`, {
    method: 'PUT',
    headers: { 'content-type': 'application/json' },
    body,
  });
  if (!created.ok) throw new Error(await created.text());
  let began = performance.now();
  for (let looks = 1, done = 0; done < 1; looks++) {
    await setTimeout(20);
    done = await progress();
    if (done === 0) began = performance.now();
    if (looks % 100 > 0) continue;
    const [task] = (await (await fetch(`${route}/status`)).json()).tasks ?? [];
    if (task?.state === 'FAILED') throw new Error(task.trace);
  }
  const rate = LINES / ((performance.now() - began) / 1000);
  await fetch(route, { method: 'DELETE' });
  return rate;
}

async function roundTrip(cluster, url: string, dir: string, topic: string) {
  const [input, output] = [`${dir}/app.log`, `${dir}/${topic}.log`];
  await cluster.createTopic(topic, { partitions: 1 });
  // Commit markers take up offsets too, so the end of the topic does not tell that the last line is there.
  const lastLine = (await run('tail', ['-n', '1', input])).stdout.trimEnd();
  const written = async () => {
    const end = await cluster.endOffset(topic, 0);
    if (end < LINES) return end / LINES;
    const { records } = await cluster.read(topic, 0, end - 2);
    return String(records.at(-1)?.value) === lastLine ? 1 : 0.99;
  };
  const source = await rateOf(
    url,
    `${topic}-in`,
    { 'connector.class': 'FileStreamSource', file: input, topic },
    written,
  );
  const copied = async () =>
    (fs.statSync(output, { throwIfNoEntry: false })?.size ?? 0) / fs.statSync(input).size;
  const sink = await rateOf(
    url,
    `${topic}-out`,
    { 'connector.class': 'FileStreamSink', file: output, topics: topic },
    copied,
  );
  expect(fs.readFileSync(output).equals(fs.readFileSync(input))).toBe(true);
  fs.rmSync(output);
  return { source, sink };
}

export async function benchOnKafka(): Promise<void> {
  const dir = tempDir();
  writeLines(`${dir}/app.log`, LINES);
  // Under root, the servers run as another user.
  fs.chmodSync(dir, 0o777);
  fs.chmodSync(`${dir}/app.log`, 0o644);
  const kafka = await startKafka();
  onTestFinished(() => kafka.stop());
  const connect = await startConnect(kafka.address, {}, ['-Xms256m', '-Xmx2g']);
  onTestFinished(() => connect.stop());
  const worker = await runWorker(['--bootstrap-servers', kafka.address], { cwd: dir });
  const cluster = await openCluster(kafka.address, { 'metadata.max.age.ms': '60000' });

  const [ours, theirs] = [[], []];
  for (let turn = 0; turn <= RUNS; turn++) {
    theirs.push(await roundTrip(cluster, connect.url, dir, `theirs-${turn}`));
    ours.push(await roundTrip(cluster, worker.url, dir, `ours-${turn}`));
  }
  // The first turn only warms both sides and the broker.
  const rate = (turns, leg) => median(turns.slice(1).map((turn) => turn[leg]));
  const row = (title, leg) => [
    title,
    whole(rate(ours, leg)),
    whole(rate(theirs, leg)),
    (rate(ours, leg) / rate(theirs, leg)).toFixed(2),
  ];
  report(
    `${whole(LINES)} lines of about 100 bytes on one Kafka ${KAFKA_VERSION} broker, median of ${RUNS} warm runs`,
    [
      ['LEG', 'HEADRACE', 'KAFKA CONNECT', 'RATIO'],
      row('file → topic, lines/s', 'source'),
      row('topic → file, lines/s', 'sink'),
      ["the worker's peak memory", megabytes(peakOf(worker.child.pid)), megabytes(peakOf(connect.pid)), ''],
    ],
  );
}
