// Lines from a file and to a file: on each side's own broker, on one Kafka broker for both, and on Headrace alone.
import fs from 'node:fs';
import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import * as configs from '../configs.ts';
import * as inputs from '../inputs.ts';
import { fresh, inTurn, run, RUNS, sized } from '../measure.ts';
import { batchOf } from '../observer.ts';
import { rateRow, type Row } from '../report/row.ts';
import { peer, startHeadrace } from '../sides.ts';

const LINES = { copied: sized(1_000_000), tailed: sized(2_000_000), hashed: sized(480_000, 2000) };
const CONNECT = 'Kafka Connect';
const DIGEST_ROUNDS = 24;

/** Lines a second, as the output grows to the size of the input. */
async function written(side, input: string, output: string, lines: number): Promise<number> {
  const bytes = inputs.sizeOf(input);
  return ((await side.watch(() => inputs.sizeOf(output), bytes)) * lines) / bytes;
}

const copy = (side, input: string) => async () => {
  const topic = fresh('copy');
  const output = `${input}.${topic}`;
  const { source, sink } = configs.threeTransforms(input, topic, output);
  await side.topics.create(topic);
  await side.start(`${topic}-out`, sink, configs.TUNING.sink);
  await side.running(`${topic}-out`);
  await side.start(`${topic}-in`, source, configs.TUNING.source);
  const rate = await written(side, input, output, LINES.copied);
  for (const end of ['in', 'out']) await side.remove(`${topic}-${end}`);
  await inputs.checkCopy(input, output);
  await side.topics.remove(topic);
  return { rate };
};

export async function fileToFile(): Promise<Row[]> {
  const [theirs, ours, input] = [await peer(), await startHeadrace(), inputs.writeLines(LINES.copied)];
  const runs = await inTurn({ ours: copy(ours, input), theirs: copy(theirs, input) });
  return [rateRow('jvm', 'File → topic → file, three transforms', runs.ours, CONNECT, runs.theirs, 2)];
}

/** Commit markers take up offsets too, so only the last line tells that a topic has them all. */
async function linesIn(topics, topic: string, lines: number): Promise<number> {
  const end = await topics.end(topic);
  if (end < lines) return end;
  let last = '';
  for (let next = end - 2; next < end;) next = await topics.read(topic, next, ({ value }) => (last = value));
  return String(last).endsWith(inputs.lineOf(lines - 1)) ? lines : lines - 1;
}

async function tail(
  side,
  input: string,
  topic: string,
  lines: number,
  more = {},
  tuning = configs.TUNING.source,
): Promise<number> {
  await side.topics.create(topic);
  await side.start(topic, { ...configs.fileSource(input, topic), ...more }, tuning);
  const rate = await side.watch(() => linesIn(side.topics, topic, lines), lines);
  await side.remove(topic);
  return rate;
}

export async function fileTail(): Promise<Row[]> {
  const [theirs, ours, input] = [await peer(), await startHeadrace(), inputs.writeLines(LINES.tailed)];
  const read = (side, format, tuning?) => async () => {
    const topic = fresh('tail');
    const rate = await tail(side, input, topic, LINES.tailed, format, tuning);
    let count = 0;
    await side.topics.readAll(topic, ({ value }) => {
      if (count++ % 100 === 0 && !String(value).endsWith(inputs.lineOf(count - 1)))
        throw new Error(`Line ${count} is not in its place.`);
    });
    expect(count).toBe(LINES.tailed);
    await side.topics.remove(topic);
    return { rate };
  };
  const runs = await inTurn({
    ours: read(ours, configs.AVRO),
    theirs: read(theirs, {}),
    untuned: read(theirs, {}, {}),
  });
  const work = 'File → topic, Avro against plain strings';
  return [
    rateRow('jvm', work, runs.ours, CONNECT, runs.theirs, 2),
    rateRow('jvm', `${work}, Connect untuned`, runs.ours, CONNECT, runs.untuned, 2),
  ];
}

export async function onKafka(): Promise<Row[]> {
  const [theirs, input] = [await peer(), inputs.writeLines(LINES.copied)];
  const ours = await startHeadrace({ kafka: theirs.address });
  const bothWays = (side) => async () => {
    const topic = fresh('shared');
    const source = await tail(side, input, topic, LINES.copied);
    const output = `${input}.${topic}`;
    await side.start(`${topic}-out`, configs.fileSink(topic, output), configs.TUNING.sink);
    const sink = await written(side, input, output, LINES.copied);
    await side.remove(`${topic}-out`);
    await inputs.checkCopy(input, output);
    await side.topics.remove(topic);
    return { source, sink };
  };
  const runs = await inTurn({ ours: bothWays(ours), theirs: bothWays(theirs) });
  return Object.entries({ source: 'File → topic', sink: 'Topic → file' }).map(([leg, work]) =>
    rateRow('jvm', `${work}, both on one Kafka broker`, runs.ours, CONNECT, runs.theirs, 0.7, leg),
  );
}

export async function heavyTransform(): Promise<Row[]> {
  const worker = await startHeadrace({
    settings: { 'plugin.path': `${import.meta.dirname}/../digest-transform.js` },
  });
  const lines = Array.from({ length: LINES.hashed }, (_, n) => inputs.lineOf(n));
  await worker.topics.create('lines', 2);
  for (let at = 0; at < lines.length; at += 1000)
    await worker.topics.write(
      'lines',
      batchOf(lines.slice(at, at + 1000).map((line) => Buffer.from(line))),
      (at / 1000) % 2,
    );
  const digest = (line: string, rounds = DIGEST_ROUNDS) =>
    rounds ? digest(hash('sha256', line), rounds - 1) : line;
  const expected = inputs.writeLines(lines.length, (n) => digest(lines[n]));
  const sorted = inputs.sortedLines(expected);
  const withTasks = (tasks: number) => async () => {
    const name = fresh('heavy');
    const output = `${worker.dir}/${name}`;
    await worker.start(name, configs.heavySink('lines', output, tasks, DIGEST_ROUNDS));
    const rate = await written(worker, expected, output, lines.length);
    await worker.remove(name);
    expect(inputs.sortedLines(output) === sorted).toBe(true);
    fs.rmSync(output);
    return { rate };
  };
  const withProcesses = (count: number) => async () => {
    const args = [`${import.meta.dirname}/../digest-loop.js`, String((lines.length * DIGEST_ROUNDS) / count)];
    const results = await Promise.all(Array.from({ length: count }, () => run(process.execPath, args)));
    return { rate: lines.length / Math.max(...results.map(({ stdout }) => Number(stdout))) };
  };
  const runs = await inTurn({
    two: withTasks(2),
    one: withTasks(1),
    pair: withProcesses(2),
    lone: withProcesses(1),
  });
  return [
    rateRow('self', 'A heavy transform at `tasks.max=2`', runs.two, '`tasks.max=1`', runs.one, 1.6),
    rateRow('self', 'The same hashing in two bare Node processes', runs.pair, 'One process', runs.lone),
  ];
}

/** Both routes are asked once a second, which is more often than the console or Prometheus would. */
export async function consoleCost(): Promise<Row[]> {
  const worker = await startHeadrace();
  const alone = copy(worker, inputs.writeLines(LINES.copied));
  async function watched() {
    let isCopying = true;
    const polling = async () => {
      for (; isCopying; await sleep(1000))
        for (const route of ['/overview', '/metrics'])
          expect(await (await fetch(worker.url + route)).text()).toMatch(/connectors|headrace_/);
    };
    const [result] = await Promise.all([alone().finally(() => (isCopying = false)), polling()]);
    return result;
  }
  // The difference looked for is smaller than that between two runs.
  const runs = await inTurn({ watched, alone }, { runs: 2 * RUNS - 1 });
  const work = 'File → topic → file, with the console and metrics polled';
  return [rateRow('self', work, runs.watched, 'Not polled', runs.alone, 0.97)];
}
