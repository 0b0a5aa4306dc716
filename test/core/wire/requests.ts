import { execFile } from 'node:child_process';
import { Kafka, logLevel } from 'kafkajs';
import { onTestFinished } from 'vitest';
import { decodeBatches } from '../../../core/log/batch/decode.ts';
import { encodeBatches } from '../../../core/log/batch/encode.ts';
import { fetch } from '../../../core/wire/apis/records/fetch.ts';
import { produce } from '../../../core/wire/apis/records/produce.ts';
import { missing, onPath } from '../../servers/programs.ts';
import { openKafkaPort } from '../../support/kafka-port.ts';
import { START } from '../../support/log.ts';
import { wireClient } from '../../support/wire-client.ts';

export const noKcat = missing('kcat', onPath('kcat'));

/** `args` are split at spaces. */
export function kcat(address: string, args: string, input = '') {
  return new Promise((resolve) => {
    const options = { timeout: 60_000, maxBuffer: 2 ** 28 };
    const child = execFile('kcat', ['-b', address, ...args.split(' ')], options, (error, stdout, stderr) =>
      resolve({ failed: error !== null, stdout, stderr }),
    );
    child.stdin.on('error', () => {}).end(input);
  });
}

export async function kafkajs(role: 'producer' | 'admin', address: string, options = {}) {
  process.env.KAFKAJS_NO_PARTITIONER_WARNING = '1';
  const client = new Kafka({
    brokers: [address],
    logLevel: logLevel.NOTHING,
    retry: { retries: 0 },
    ...options,
  })[role]();
  onTestFinished(() => client.disconnect());
  await client.connect();
  return client;
}

/** One batch. A record is its value, or `[value, timestamp]`. */
export function batch(records, codec = 'none'): Buffer {
  const full = records.map((record) => {
    const [value, timestamp = START] = Array.isArray(record) ? record : [record];
    return { key: null, value: Buffer.from(value), timestamp, headers: [] };
  });
  return encodeBatches(full, Infinity, codec);
}

export function produceRequest(records, { acks = -1, topic = 't', partition = 0 } = {}) {
  return {
    acks,
    timeoutMs: 30_000,
    topicData: [{ name: topic, partitionData: [{ index: partition, records }] }],
  };
}

/** From the given offset of partition 0, 1 and so on. */
export function fetchRequest(offsets: number[], { topic = 't', partitionMaxBytes = 2 ** 20, ...rest } = {}) {
  const partitions = offsets.map((fetchOffset, partition) => ({ partition, fetchOffset, partitionMaxBytes }));
  return {
    maxWaitMs: 0,
    minBytes: 1,
    maxBytes: 2 ** 30,
    isolationLevel: 0,
    topics: [{ topic, partitions }],
    ...rest,
  };
}

export function valuesIn({ records }): string[] {
  return decodeBatches(records, 0).records.map(({ value }) => String(value));
}

/** A wire client that gives just the partitions' parts of its responses. */
export async function recordClient(port: number, clientId?: string) {
  const client = await wireClient(port, clientId);
  return {
    ...client,
    async send(records, { version = 9, ...options } = {}) {
      const response = await client.call(produce, version, produceRequest(records, options));
      return response.responses?.[0].partitionResponses[0] ?? response;
    },
    async read(offsets, { version = 12, ...options } = {}) {
      return (await client.call(fetch, version, fetchRequest(offsets, options))).responses[0].partitions;
    },
  };
}

/** A port with a topic "t" of two partitions, and a client of it. */
export async function portWithTopic(config = {}) {
  const opened = await openKafkaPort(config);
  const topic = await opened.broker.createTopic('t', { partitions: 2 });
  return { ...opened, topic, client: await recordClient(opened.port) };
}

/** Holds back every fsync of a segment until the result is called. */
export function holdSyncs(disk): () => void {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  disk.intercept = async (operation, file, proceed) => {
    if (operation === 'sync' && file.endsWith('.log')) await released;
    return proceed();
  };
  onTestFinished(() => release());
  return release;
}
