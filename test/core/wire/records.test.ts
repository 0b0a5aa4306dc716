import { describe, expect, it } from 'vitest';
import { ERROR_CODES as CODE } from '../../../core/broker/errors.ts';
import { apiVersions } from '../../../core/wire/apis/api-versions.ts';
import { metadata } from '../../../core/wire/apis/metadata.ts';
import { fetch } from '../../../core/wire/apis/records/fetch.ts';
import { listOffsets } from '../../../core/wire/apis/records/list-offsets.ts';
import { offsetForLeaderEpoch } from '../../../core/wire/apis/records/offset-for-leader-epoch.ts';
import { produce } from '../../../core/wire/apis/records/produce.ts';
import { Reader } from '../../../core/wire/codec/reader.ts';
import { startKafkaServer } from '../../../core/wire/server.ts';
import { readAll, START } from '../../support/log.ts';
import { until } from '../../support/until.ts';
import { framed, requestFrame } from '../../support/wire-client.ts';
import {
  batch,
  fetchRequest,
  holdSyncs,
  portWithTopic,
  produceRequest,
  recordClient,
  valuesIn,
} from './requests.ts';

const numbers = (count) => Array.from({ length: count }, (_, index) => index);
const written = (topic, partition = 0) => topic.log(partition).segments().at(-1).endOffset;

describe('the server', () => {
  it('answers an unknown version of ApiVersions with its ranges in version 0', async () => {
    const { client } = await portWithTopic();
    const frame = await client.exchange(framed(Buffer.from('0012006300000005ffff', 'hex')));
    const { errorCode, apiKeys } = apiVersions.at(0).response.read(new Reader(frame.subarray(4)));
    expect(errorCode).toBe(CODE.UNSUPPORTED_VERSION);
    expect(apiKeys).toContainEqual({ apiKey: 18, minVersion: 0, maxVersion: 4 });
  });

  it('rejects a port that is taken', async () => {
    const { broker, port } = await portWithTopic();
    await expect(startKafkaServer(broker, { host: '127.0.0.1', port, config: {} })).rejects.toMatchObject({
      code: 'EADDRINUSE',
    });
  });

  it('closes without waiting out a long poll', async () => {
    const { client, server } = await portWithTopic();
    const first = client.call(apiVersions, 0, {});
    const poll = client.call(fetch, 12, fetchRequest([0], { maxWaitMs: 2 ** 30 }));
    await first;
    await server.close();
    expect(await poll).toBe('closed');
  }, 20_000);
});

describe('Metadata', () => {
  const ask = async (client, names, allowAutoTopicCreation = true) =>
    (
      await client.call(metadata, 12, {
        topics: names?.map((name) => ({ name })) ?? null,
        allowAutoTopicCreation,
      })
    ).topics;

  it('makes a topic only when both the client and the broker allow it', async () => {
    const open = await portWithTopic({ 'num.partitions': '3' });
    const strict = await portWithTopic({ 'auto.create.topics.enable': 'false' });
    expect((await ask(open.client, ['new'], false))[0].errorCode).toBe(CODE.UNKNOWN_TOPIC_OR_PARTITION);
    expect((await ask(strict.client, ['new']))[0].errorCode).toBe(CODE.UNKNOWN_TOPIC_OR_PARTITION);
    expect((await ask(open.client, ['new', 'new'])).map(({ partitions }) => partitions.length)).toEqual([3]);
  });

  it('neither lists nor serves the config topic, and lets no internal topic be written or made', async () => {
    const { broker, client, produce: store } = await portWithTopic();
    const { id } = await broker.createTopic('__connect_configs', {});
    await store('__connect_configs', 0, { key: 'k', value: 'password' });
    expect((await ask(client)).map(({ name }) => name).sort()).toEqual(['__consumer_offsets', 't']);
    expect((await ask(client, ['__connect_configs']))[0]).toMatchObject({
      errorCode: CODE.TOPIC_AUTHORIZATION_FAILED,
      partitions: [],
    });
    expect((await client.call(metadata, 12, { topics: [{ topicId: id }] })).topics[0].errorCode).toBe(
      CODE.UNKNOWN_TOPIC_ID,
    );
    const [fetched] = await client.read([0], { topic: '__connect_configs' });
    expect([fetched.errorCode, fetched.records.length]).toEqual([CODE.TOPIC_AUTHORIZATION_FAILED, 0]);
    expect((await client.send(batch(['x']), { topic: '__consumer_offsets' })).errorCode).toBe(
      CODE.INVALID_TOPIC_EXCEPTION,
    );
    await ask(client, ['__connect_offsets']);
    expect(broker.topics.find('__connect_offsets')).toBeUndefined();
  });

  it('shows an offline partition as having no leader', async () => {
    const { client, topic } = await portWithTopic();
    topic.log(1).takeOffline('a test says so');
    expect((await ask(client, ['t']))[0].partitions.map(({ leaderId }) => leaderId)).toEqual([1, -1]);
    expect((await client.read([0, 0])).map(({ errorCode }) => errorCode)).toEqual([
      0,
      CODE.KAFKA_STORAGE_ERROR,
    ]);
  });

  it('gives the advertised address', async () => {
    const { client } = await portWithTopic({ 'advertised.listeners': 'PLAINTEXT://localhost:19092' });
    expect((await client.call(metadata, 1, { topics: [] })).brokers).toMatchObject([
      { host: 'localhost', port: 19092 },
    ]);
  });
});

describe('Produce', () => {
  it('keeps appending while acks=all waits for the disk, and answers in order', async () => {
    const { client, disk, topic } = await portWithTopic();
    const release = holdSyncs(disk);
    expect((await client.send(batch(['first']), { acks: 1 })).baseOffset).toBe(0);
    let answered = 0;
    const sends = numbers(50).map((n) =>
      client.send(batch([`${n}`]), { acks: n % 2 ? 1 : -1 }).finally(() => answered++),
    );
    await until('every append', () => written(topic) === 51);
    expect(answered).toBe(0);
    release();
    expect((await Promise.all(sends)).map(({ baseOffset }) => baseOffset - 1)).toEqual(numbers(50));
  });

  it('keeps the order of requests that are slow enough to give way to other clients', async () => {
    const { client } = await portWithTopic();
    const slow = { index: 1, records: batch([Buffer.alloc(20 * 2 ** 20)], 'gzip') };
    const partitionData = [slow, slow, { index: 0, records: batch(['earlier']) }];
    await Promise.all([
      client.call(produce, 9, { acks: 1, topicData: [{ name: 't', partitionData }] }),
      client.send(batch(['later'])),
    ]);
    expect(valuesIn((await client.read([0]))[0])).toEqual(['earlier', 'later']);
  });

  it('stores all that a producer with acks=0 sent before it left, and answers none of it', async () => {
    const { client, topic } = await portWithTopic();
    client.socket.end(
      Buffer.concat(
        numbers(2000).map((n) => requestFrame(produce, 9, produceRequest(batch([`${n}`]), { acks: 0 }))),
      ),
    );
    await until('every record', () => topic.log(0).highWatermark === 2000);
    expect((await readAll(topic.log(0), 0, 2 ** 20)).map(([, , value]) => Number(value))).toEqual(
      numbers(2000),
    );
    expect(client.socket.bytesRead).toBe(0);
  });

  it('closes the connection and says why when records sent with acks=0 are refused', async () => {
    const { client, messages } = await portWithTopic();
    expect(await client.send(batch(['x']), { acks: 0, partition: 9 })).toBe('closed');
    expect(messages.join()).toMatch(/acks=0 were refused.*no partition 9/);
  });

  it.each([
    ['INVALID_REQUIRED_ACKS', { acks: 2 }],
    ['UNSUPPORTED_VERSION', { version: 2 }],
    ['UNSUPPORTED_COMPRESSION_TYPE', { version: 6 }],
    ['UNKNOWN_TOPIC_OR_PARTITION', { topic: 'other' }],
    ['UNKNOWN_TOPIC_OR_PARTITION', { partition: -1 }],
  ])('answers %s to %j', async (name, options) => {
    const { client, topic } = await portWithTopic();
    expect((await client.send(batch(['z'.repeat(500)], 'zstd'), options)).errorCode).toBe(CODE[name]);
    expect(written(topic)).toBe(0);
  });
});

describe('Fetch', () => {
  const forever = { maxWaitMs: 2 ** 30 };

  it('waits for records, and shows none before they are on the disk', async () => {
    const { client, port, disk } = await portWithTopic();
    const poll = (await recordClient(port)).read([0, 0], forever);
    const release = holdSyncs(disk);
    await client.send(batch(['a']), { partition: 1, acks: 1 });
    expect((await client.read([0, 0], { maxWaitMs: 20 })).map(valuesIn)).toEqual([[], []]);
    release();
    expect((await poll).map(valuesIn)).toEqual([[], ['a']]);
  }, 20_000);

  it('waits for its minimum, across segments', async () => {
    const { client, port, broker } = await portWithTopic();
    await broker.topics.alter('t', { config: { 'segment.bytes': String(2 ** 20) } });
    const poll = (await recordClient(port)).read([0], {
      ...forever,
      minBytes: 2_000_000,
      partitionMaxBytes: 2 ** 30,
    });
    for (const letter of 'abc') await client.send(batch([letter.repeat(700_000)]));
    expect(valuesIn((await poll)[0]).map((value) => value[0])).toEqual(['a', 'b', 'c']);
  }, 20_000);

  it('returns the first batch whole, and nothing else that passes a limit', async () => {
    const { client } = await portWithTopic();
    for (const partition of [0, 0, 1, 1]) await client.send(batch(['a', 'b']), { partition });
    const { length } = batch(['a', 'b']);
    const counts = async (offsets, limits) =>
      (await client.read(offsets, limits)).map((read) => valuesIn(read).length);
    expect(await counts([0, 0], { partitionMaxBytes: 1 })).toEqual([2, 0]);
    expect(await counts([4, 0], { maxBytes: 0 })).toEqual([0, 2]);
    expect(await counts([0, 0], { partitionMaxBytes: length })).toEqual([2, 2]);
    expect(await counts([0, 0], { maxBytes: 4 * length - 1 })).toEqual([4, 2]);
    expect(await counts([3, 1], {})).toEqual([2, 4]);
  });

  it('refuses an offset outside the log at once', async () => {
    const { client } = await portWithTopic();
    expect((await client.read([1, -5], forever)).map(({ errorCode }) => errorCode)).toEqual([
      CODE.OFFSET_OUT_OF_RANGE,
      CODE.OFFSET_OUT_OF_RANGE,
    ]);
  }, 20_000);

  it('serves zstd from version 10', async () => {
    const { client } = await portWithTopic();
    await client.send(batch(['z'.repeat(500)], 'zstd'));
    expect((await client.read([0], { version: 9 }))[0].errorCode).toBe(CODE.UNSUPPORTED_COMPRESSION_TYPE);
    expect(valuesIn((await client.read([0], { version: 10 }))[0])).toEqual(['z'.repeat(500)]);
  });
});

describe('ListOffsets', () => {
  async function lookUp(client, timestamp) {
    const { topics } = await client.call(listOffsets, 7, {
      topics: [{ name: 't', partitions: [{ partitionIndex: 0, timestamp }] }],
    });
    return topics[0].partitions[0].offset;
  }

  it('finds the ends, a time and the newest record, though times do not rise', async () => {
    const { client, broker, topic } = await portWithTopic();
    expect(await lookUp(client, -3)).toBe(-1);
    for (const times of [[10, 90], [30, 70, 50], [70]])
      await client.send(batch(times.map((time) => ['x', START + time])));
    const offsets = (...times) => Promise.all(times.map((time) => lookUp(client, time)));
    expect(await offsets(-2, -1, -3, START + 10, START + 11, START + 91)).toEqual([0, 6, 1, 0, 1, -1]);
    await broker.deleteRecords(topic, 0, 2);
    expect(await offsets(-2, -3, 0, START + 40)).toEqual([2, 3, 2, 3]);
  });

  it('puts the end after a record that was acknowledged under acks=1', async () => {
    const { client, disk } = await portWithTopic();
    const release = holdSyncs(disk);
    const sent = client.send(batch(['a']), { acks: 1 });
    const latest = lookUp(client, -1);
    await sent.then(release);
    expect(await latest).toBe(1);
  });
});

it('says that the only leader epoch ends at the high watermark', async () => {
  const { client } = await portWithTopic();
  await client.send(batch(['a', 'b']));
  const partitions = [0, 1].map((currentLeaderEpoch) => ({
    partition: 0,
    currentLeaderEpoch,
    leaderEpoch: 0,
  }));
  const { topics } = await client.call(offsetForLeaderEpoch, 4, { topics: [{ topic: 't', partitions }] });
  expect(topics[0].partitions).toMatchObject([
    { errorCode: 0, endOffset: 2 },
    { errorCode: CODE.UNKNOWN_LEADER_EPOCH },
  ]);
});
