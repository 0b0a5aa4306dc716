import { setTimeout } from 'node:timers/promises';
import { CompressionTypes, Kafka, logLevel } from 'kafkajs';
import { onTestFinished } from 'vitest';
import { spawnKafkaPort } from '../../support/kafka-port.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { until } from '../../support/until.ts';
import type { History } from './check.ts';

const topic = 'history';
const PARTITIONS = [0, 1, 2];
const END = 'end';
/** Sends between one kill and the next. */
const PROGRESS = { least: 60, spread: 120 };
const retry = { retries: 400, initialRetryTime: 20, maxRetryTime: 100 };

/** Whole numbers below a bound. Each client has its own, so its choices do not depend on the others' timing. */
function seeded(seed: number) {
  let state = seed;
  return (bound: number) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}

/** Writes a few records to one partition. They are on the list, as unknown, before the broker can have them. */
async function sendSome(sender, { name, random, sends }, made, transaction?) {
  const partition = random(PARTITIONS.length);
  const batch = Array.from({ length: 1 + random(4) }, (_, at) => ({
    producer: name,
    partition,
    value: `${name} ${sends.length + at}`,
    outcome: 'unknown',
    transaction,
  }));
  sends.push(...batch);
  made.push(...batch);
  const messages = batch.map(({ value }) => ({ partition, value }));
  const compression = random(4) === 0 ? CompressionTypes.GZIP : CompressionTypes.None;
  const [{ baseOffset }] = await sender.send({ topic, messages, compression });
  batch.forEach((send, at) => (send.offset = Number(baseOffset) + at));
}

async function writeIdempotently(producer, client, made) {
  await sendSome(producer, client, made);
  for (const send of made) send.outcome = 'acknowledged';
}

async function writeTransaction(producer, client, made) {
  const name = `${client.name} from ${client.sends.length}`;
  const transaction = await producer.transaction();
  const commits = client.random(3) > 0;
  try {
    for (let left = 1 + client.random(3); left > 0; left--) await sendSome(transaction, client, made, name);
  } finally {
    // Until a commit has been asked for, nothing of it may ever be read.
    for (const send of made) send.outcome = 'aborted';
  }
  if (!commits) return transaction.abort();
  for (const send of made) send.outcome = 'unknown';
  await transaction.commit();
  for (const send of made) send.outcome = 'acknowledged';
}

/** After an error it starts again as a new producer, as a program that had crashed would. */
async function produce(kafka, client, options, write, running) {
  for (let ended = false; !ended;) {
    const producer = kafka.producer({ idempotent: true, maxInFlightRequests: 1, retry, ...options });
    try {
      await producer.connect();
      // At least once, which also ends any transaction that the last producer left open.
      do await write(producer, client, []);
      while (running());
      ended = true;
    } catch (error) {
      // Only the kills may fail a request: the broker has no reason to refuse one.
      if (error.name === 'KafkaJSProtocolError') client.refusals.push(error.type);
      await setTimeout(20);
    } finally {
      await producer.disconnect();
    }
  }
}

async function consume(kafka, groupId, runs) {
  const consumer = kafka.consumer({
    groupId,
    retry,
    maxWaitTimeInMs: 100,
    heartbeatInterval: 200,
    sessionTimeout: 6000,
    rebalanceTimeout: 3000,
    maxBytesPerPartition: 1500,
  });
  const current = new Map();
  consumer.on(consumer.events.GROUP_JOIN, () => current.clear());
  onTestFinished(() => consumer.disconnect());
  await consumer.subscribe({ topic, fromBeginning: true });
  await consumer.run({
    async eachBatch({ batch: { partition, messages } }) {
      if (!current.has(partition))
        runs.push(current.set(partition, { partition, records: [] }).get(partition));
      current
        .get(partition)
        .records.push(...messages.map(({ offset, value }) => [Number(offset), String(value)]));
    },
  });
  return consumer;
}

const reachedEnd = (runs) =>
  PARTITIONS.every((partition) => runs.some(({ records }) => records.at(-1)?.[1] === `${END} ${partition}`));

/** Runs kafkajs producers and read_committed consumers against a broker that is killed `kills` times. */
export async function recordHistory(seed: number, kills: number): Promise<History & { refusals: string[] }> {
  const options = { dataDir: tempDir(), config: { 'log.segment.bytes': '4000' } };
  let broker = await spawnKafkaPort(options);
  const start = { ...options, port: broker.port };
  let running = true;
  onTestFinished(() => ((running = false), broker.kill()));
  const kafka = new Kafka({ brokers: [broker.address], logLevel: logLevel.NOTHING, retry });
  const admin = kafka.admin();
  await admin.createTopics({ topics: [{ topic, numPartitions: PARTITIONS.length }] });
  await admin.disconnect();

  const [sends, runs, final, refusals] = [[], [], [], []];
  const consumers = await Promise.all(['one', 'other'].map((group) => consume(kafka, group, runs)));
  const producers = ['plain-1', 'plain-2', 'txn-1', 'txn-2', 'txn-3'].map((name, at) => {
    const client = { name, random: seeded(seed * 10 + at), sends, refusals };
    const [extra, write] = name.startsWith('txn')
      ? [{ transactionalId: name }, writeTransaction]
      : [{}, writeIdempotently];
    return produce(kafka, client, extra, write, () => running);
  });

  const random = seeded(seed);
  for (let round = 0; round <= kills; round++) {
    const [from, count] = [sends.length, PROGRESS.least + random(PROGRESS.spread)];
    await until('more sends, of both kinds', () => {
      const answered = sends.slice(from).filter(({ outcome }) => outcome === 'acknowledged');
      return (
        sends.length >= from + count && new Set(answered.map(({ transaction }) => !transaction)).size === 2
      );
    });
    if (round === kills) break;
    await broker.kill();
    broker = await spawnKafkaPort(start);
  }
  running = false;
  await Promise.all(producers);

  const closer = kafka.producer();
  await closer.connect();
  const ends = PARTITIONS.map((partition) => ({
    producer: END,
    partition,
    value: `${END} ${partition}`,
    outcome: 'acknowledged',
  }));
  await closer.send({ topic, messages: ends }).finally(() => closer.disconnect());
  consumers.push(await consume(kafka, 'final', final));
  await until('the consumers to reach the end', () => reachedEnd(runs) && reachedEnd(final));
  await Promise.all(consumers.map((consumer) => consumer.disconnect()));
  return { sends: [...sends, ...ends], runs, final, refusals };
}
