// One file of lines into a topic, beside Kafka Connect's FileStreamSource on a real broker.
import fs from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { Kafka, logLevel } from 'kafkajs';
import { expect, onTestFinished } from 'vitest';
import { startConnect } from '../servers/connect.ts';
import { startKafka } from '../servers/kafka.ts';
import { KAFKA_VERSION } from '../servers/maven.ts';
import { MAIN, writeConfigs } from '../support/headrace.ts';
import { tempDir } from '../support/temp-dir.ts';
import { measureNode, median, megabytes, report, run, whole } from './measure.ts';

const LINES = Number(process.env.HEADRACE_BENCH_ROWS ?? 3_000_000);
const RUNS = 3;
const STRINGS = 'org.apache.kafka.connect.storage.StringConverter';

const lineOf = (n: number) =>
  `2026-01-01T00:00:00.000Z INFO [worker-${n % 8}] GET /orders/${n} answered 200 in ${n % 900} ms for customer ${n % 50_000}`;

export function writeLines(file: string, count: number): void {
  fs.writeFileSync(file, '');
  for (let from = 0; from < count; from += 10_000) {
    const lines = Array.from({ length: Math.min(10_000, count - from) }, (_, n) => `${lineOf(from + n)}\n`);
    fs.appendFileSync(file, lines.join(''));
  }
}

/** One `headrace run --once`, whose time includes its start. The last line must be at the last offset. */
async function ours(dir, file, count) {
  fs.rmSync(`${dir}/headrace-data`, { recursive: true, force: true });
  const config = {
    'connector.class': 'FileStreamSource',
    file,
    topic: 'lines',
    'value.converter': 'AvroConverter',
  };
  const result = await measureNode(
    [MAIN, 'run', writeConfigs(dir, { lines: config }), '--once', '--json'],
    dir,
  );
  expect(JSON.parse(result.stdout).connectors).toMatchObject([{ result: 'done', records: count }]);
  const consume = `consume lines --offset ${count - 1} --until-end --data-dir headrace-data`.split(' ');
  const { stdout } = await run(process.execPath, [MAIN, ...consume], { cwd: dir });
  expect(stdout.trimEnd().split('\n')).toEqual([expect.stringContaining(lineOf(count - 1))]);
  return result;
}

async function startPeer() {
  const kafka = await startKafka();
  onTestFinished(() => kafka.stop());
  const connect = await startConnect(kafka.address, {}, ['-Xms2g', '-Xmx2g']);
  onTestFinished(() => connect.stop());
  const client = new Kafka({ brokers: [kafka.address], logLevel: logLevel.NOTHING });
  const admin = client.admin();
  await admin.connect();
  onTestFinished(() => admin.disconnect());
  const peakOf = (pid) =>
    1024 * Number(/VmHWM:\s+(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
  return { connect, admin, peak: () => peakOf(kafka.pid) + peakOf(connect.pid) };
}

/** The time runs from the first record seen to the last, so the start of the JVMs and of the task is left out. */
async function theirs({ connect, admin }, file, name) {
  await admin.createTopics({ topics: [{ topic: name, numPartitions: 1 }], waitForLeaders: false });
  const config = {
    'connector.class': 'FileStreamSource',
    file,
    topic: name,
    'key.converter': STRINGS,
    'value.converter': STRINGS,
  };
  const created = await connect.call('POST', '/connectors', { name, config });
  if (created.status !== 201) throw new Error(created.body.message);
  const end = async () => Number((await admin.fetchTopicOffsets(name))[0].high);
  let [first, count] = [undefined, 0];
  for (let polls = 1; count < LINES; polls++) {
    await setTimeout(20);
    count = await end();
    if (count > 0) first ??= { count, at: performance.now() };
    if (polls % 100 > 0) continue;
    const [task] = (await connect.call('GET', `/connectors/${name}/status`)).body.tasks ?? [];
    if (task?.state === 'FAILED') throw new Error(task.trace);
  }
  const seconds = (performance.now() - first.at) / 1000;
  if (first.count === LINES) throw new Error('Too few lines to time: raise HEADRACE_BENCH_ROWS.');
  await connect.call('DELETE', `/connectors/${name}`);
  expect(await end()).toBe(LINES);
  await admin.deleteTopics({ topics: [name] });
  return (LINES - first.count) / seconds;
}

export async function benchFiles(): Promise<void> {
  const dir = tempDir();
  const file = `${dir}/app.log`;
  writeLines(file, LINES);
  // Under root, the servers run as another user.
  fs.chmodSync(dir, 0o755);
  fs.chmodSync(file, 0o644);
  const peer = await startPeer();
  // Not counted: it warms the JVMs.
  await theirs(peer, file, 'warm-up');
  const [runs, peerRates] = [[], []];
  for (let turn = 0; turn < RUNS; turn++) {
    runs.push(await ours(dir, file, LINES));
    peerRates.push(await theirs(peer, file, `lines-${turn}`));
  }
  const rates = runs.map(({ seconds }) => LINES / seconds);
  const peak = median(runs.map((each) => each.peak));
  const spread = (values) =>
    `${whole(median(values))} (${whole(Math.min(...values))} to ${whole(Math.max(...values))})`;
  report(`${whole(LINES)} lines of about 100 bytes, median and range of ${RUNS} runs`, [
    ['SOURCE', 'LINES/S', 'PEAK MEMORY', 'RATIO'],
    [
      'Headrace, Avro, with its start',
      spread(rates),
      megabytes(peak),
      (median(rates) / median(peerRates)).toFixed(2),
    ],
    [
      `Kafka Connect ${KAFKA_VERSION} and a broker, StringConverter, warm`,
      spread(peerRates),
      megabytes(peer.peak()),
      '',
    ],
  ]);

  writeLines(file, 10 * LINES);
  const large = (await ours(dir, file, 10 * LINES)).peak;
  report('Peak memory', [
    ['LEG', `${whole(LINES)} LINES`, `${whole(10 * LINES)} LINES`, 'RATIO'],
    ['file → topic', megabytes(peak), megabytes(large), (large / peak).toFixed(2)],
  ]);
}
