import { splitBatches } from '../../../../core/log/batch/header.ts';
import { linkClient } from '../../../../core/cluster/link/client.ts';
import { onTestFinished } from 'vitest';
import { CODECS } from './kafkajs.ts';

const ATTRIBUTES_AT = 21;

/** Values that compress well, since some clients send a batch plain when compressing it gains nothing. */
export function keyedRecords(count, from = 0) {
  return Array.from({ length: count }, (_, at) => ({
    key: `ключ-${'k'.repeat((from + at) % 5)}${from + at}`,
    value: `${from + at} ${'grain '.repeat(100)}é`,
  }));
}

export const lineOf = ({ key, value }) => `${key}:${value}`;

export const sortedLines = (records) => records.map(lineOf).sort();

export async function storedCodecs(topic) {
  const logs = topic.logs().filter(([, log]) => log.highWatermark > 0);
  const stored = await Promise.all(logs.map(([, log]) => log.read(log.startOffset, 2 ** 24)));
  const numbers = stored.flatMap(splitBatches).map(({ bytes }) => bytes.readInt16BE(ATTRIBUTES_AT) & 7);
  return [...new Set(numbers)].map((number) => CODECS[number]);
}

/** Through the producer that the worker's own tasks use. */
export async function writeAsWorker(cluster, topic, records) {
  const session = cluster.connect({ stopping: new AbortController().signal, waiting() {} });
  await linkClient(session.link)
    .producer({})
    .send(
      records.map(({ key, value }) => ({
        topic,
        timestamp: Date.now(),
        key: Buffer.from(key),
        value: value === null ? null : Buffer.from(value),
        headers: [],
      })),
    );
  await session.close();
}

/** A member of a group as a sink task is one: it reads what it is given and commits what it has read. */
export async function sinkMember(cluster, group, topic) {
  const stopping = new AbortController();
  const session = cluster.connect({ stopping: stopping.signal, waiting() {} });
  const options = { group, clientId: 'sink-task-0', subscription: { topics: [topic] }, expectedMembers: 1 };
  const consumer = await linkClient(session.link).consumer(options);
  const member = { partitions: new Set(), read: [], stop };
  const running = (async () => {
    while (!stopping.signal.aborted) {
      const event = await consumer.poll(100, stopping.signal);
      for (const gained of event.kind === 'gained' ? event.partitions : []) {
        consumer.seek(gained.partition, gained.committed ?? 0);
        member.partitions.add(gained.partition.partition);
      }
      for (const { partition } of event.kind === 'revoked' ? event.partitions : [])
        member.partitions.delete(partition);
      for (const { partition, records, nextOffset } of event.fetched ?? []) {
        await consumer.commit(new Map([[partition, nextOffset]]));
        member.read.push(...records.map(({ key, value }) => ({ key: String(key), value: String(value) })));
      }
    }
  })();
  async function stop() {
    stopping.abort();
    await running.finally(() => session.close());
  }
  onTestFinished(stop);
  return member;
}
