import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { Kafka, logLevel } from 'kafkajs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { CODEC_NAMES } from '../../../core/log/batch/compression.ts';
import { ATTRIBUTE, splitBatches } from '../../../core/log/batch/header.ts';
import { missing, onPath } from '../../servers/programs.ts';
import { systemError } from '../../support/faulty-disk.ts';
import { openKafkaPort } from '../../support/kafka-port.ts';
import { clientBatch, committedValues, transactionalProducer } from '../../support/producer.ts';
import { restart } from '../../support/restart.ts';
import { until } from '../../support/until.ts';

async function withKafkaJs(config = {}) {
  const home = await openKafkaPort();
  const topic = await home.broker.createTopic('t', { config });
  const kafka = new Kafka({ brokers: [home.address], logLevel: logLevel.NOTHING });
  const connected = async (client) => {
    onTestFinished(() => client.disconnect());
    await client.connect();
    return client;
  };
  const consume = async () => {
    const values = [];
    const consumer = await connected(
      kafka.consumer({ groupId: 'reader', maxWaitTimeInMs: 50, maxBytesPerPartition: 1 }),
    );
    await consumer.subscribe({ topic: 't', fromBeginning: true });
    await consumer.run({ eachMessage: async ({ message }) => void values.push(String(message.value)) });
    return values;
  };
  return { home, topic, consume, producer: (options) => connected(kafka.producer(options)) };
}
const one = (value) => ({ topic: 't', messages: [{ value }] });

describe('kafkajs', () => {
  it('commits records and offsets together, and is fenced by its successor', async () => {
    const { home, topic, producer } = await withKafkaJs();
    const options = { transactionalId: 'a', maxInFlightRequests: 1 };
    const begin = async (value, offset) => {
      const transaction = await (await producer(options)).transaction();
      await transaction.send(one(value));
      await transaction.sendOffsets({
        consumerGroupId: 'g',
        topics: [{ topic: 't', partitions: [{ partition: 0, offset }] }],
      });
      return transaction;
    };
    const [zombie, successor] = [await begin('zombie', '1'), await begin('successor', '2')];
    await expect(zombie.commit()).rejects.toMatchObject({ type: 'INVALID_PRODUCER_EPOCH' });
    expect(home.broker.groups.offsets.of('g', topic, 0)).toBeUndefined();
    await successor.commit();
    expect([await committedValues(home), home.broker.groups.offsets.of('g', topic, 0).offset]).toEqual([
      ['successor'],
      2,
    ]);
  });

  it('reads on past the empty batches that compaction leaves', async () => {
    const { home, consume } = await withKafkaJs({ 'cleanup.policy': 'compact', 'segment.bytes': '100' });
    for (const value of ['1', '2', '3']) await home.produce('t', 0, { key: 'k', value });
    await home.produce('t', 0, { key: 'other', value: 'last' });
    await home.broker.housekeeping.compact();
    const values = await consume();
    await until('the last record', () => values.includes('last'));
    expect(values).toEqual(['3', 'last']);
  });

  it('gets a storage error from a full disk, reads meanwhile, and loses nothing that was acknowledged', async () => {
    const { home, producer, consume } = await withKafkaJs({ 'segment.bytes': '300' });
    const writer = await producer({ idempotent: true, retry: { retries: 1, initialRetryTime: 1 } });
    await writer.send(one('before'));
    home.disk.intercept = async (operation, file, proceed, [chunks, position]) => {
      if (operation !== 'write') return proceed();
      await proceed([chunks[0].subarray(0, 20)], position);
      throw systemError('ENOSPC');
    };
    for (const value of ['refused', 'refused at a roll'.repeat(10)]) {
      await expect(writer.send(one(value))).rejects.toMatchObject({ cause: { type: 'KAFKA_STORAGE_ERROR' } });
    }
    const values = await consume();
    await until('a read', () => values.includes('before'));
    home.disk.intercept = (_operation, _file, proceed) => proceed();
    await writer.send(one('after'));
    const crashed = { ...home };
    await restart(crashed, 'kill');
    expect(await committedValues(crashed)).toEqual(['before', 'after']);
  });
});

describe.skipIf(missing('kcat', onPath('kcat')))('librdkafka', () => {
  async function kcat({ address }, args, input = '') {
    const child = spawn('kcat', ['-b', address, '-t', 't', '-q', ...args]);
    child.stdin.end(input);
    const [stdout, stderr, [code]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, 'close'),
    ]);
    expect(code, stderr).toBe(0);
    return stdout.split('\n').slice(0, -1);
  }

  it('writes transactions in every codec, reads ours, and leaves out what was aborted', async () => {
    const home = await openKafkaPort();
    const topic = await home.broker.createTopic('t', {});
    const aborting = await transactionalProducer(home, 'aborting');
    const expected = [];
    for (const codec of CODEC_NAMES) {
      const [theirs, ours] = ['theirs', 'ours'].map((whose) => `${whose} ${codec};`.repeat(20_000));
      await aborting.send('t', 0, 'aborted');
      await kcat(
        home,
        ['-P', '-X', `compression.codec=${codec}`, '-X', `transactional.id=${codec}`],
        `${theirs}\n`,
      );
      await home.broker.produce(topic, 0, clientBatch([ours], { codec }));
      await aborting.abort();
      expected.push(theirs, ours);
    }
    const headers = splitBatches(await topic.log(0).read(0, 2 ** 24)).map(({ header }) => header);
    const transactional = headers.filter(({ attributes }) => attributes & ATTRIBUTE.transactional);
    expect(new Set(transactional.map(({ attributes }) => attributes & ATTRIBUTE.codec)).size).toBe(5);
    expect(await committedValues(home)).toEqual(expected);
    expect(await kcat(home, ['-C', '-e', '-X', 'isolation.level=read_committed'])).toEqual(expected);
  });
});
