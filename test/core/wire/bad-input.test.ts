import fs from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ERROR_CODES as CODE } from '../../../core/broker/errors.ts';
import { MAX_INFLATED_BYTES } from '../../../core/log/batch/compression.ts';
import { AT, HEADER_BYTES, sealBatch } from '../../../core/log/batch/header.ts';
import { gzip } from '../../../core/log/codecs/gzip.ts';
import { apiVersions } from '../../../core/wire/apis/api-versions.ts';
import { APIS } from '../../../core/wire/apis/index.ts';
import { metadata } from '../../../core/wire/apis/metadata.ts';
import { fetch } from '../../../core/wire/apis/records/fetch.ts';
import { produce } from '../../../core/wire/apis/records/produce.ts';
import { systemError } from '../../support/faulty-disk.ts';
import { until } from '../../support/until.ts';
import { framed, requestFrame, wireClient } from '../../support/wire-client.ts';
import {
  batch,
  fetchRequest,
  holdSyncs,
  portWithTopic,
  produceRequest,
  recordClient,
  valuesIn,
} from './requests.ts';
import { damaged, sampleRequests } from './sample-requests.ts';

const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');
const large = () => batch(['x'.repeat(500_000)]);

async function expectOnlyGoodRecords(client) {
  expect(await client.send(batch(['good']))).toMatchObject({ errorCode: 0, baseOffset: 0 });
  expect(valuesIn((await client.read([0]))[0])).toEqual(['good']);
}

describe('a request that cannot be read', () => {
  it.each([
    ['an oversized frame', hex('7fffffff'), /claims to be 2147483647 bytes/],
    ['a negative size', hex('ffffffff'), /claims to be -1 bytes/],
    ['an HTTP request', Buffer.from('GET / HTTP/1.1\r\n\r\n'), /the limit is 104857600/],
    ['an empty frame', hex('00000000'), /does not fit/],
    [
      'an array length past the frame',
      framed(hex('0003 0001 00000001 ffff 7fffffff')),
      /array of 2147483647/,
    ],
    ['an unknown API', framed(hex('03e7 0000 00000001 ffff')), /API 999/],
    ['an unknown version', framed(hex('0003 0063 00000001 ffff')), /version 99 of Metadata/],
  ])('closes the connection that sent %s, and no other', async (_what, bytes, reason) => {
    const { port, client, messages } = await portWithTopic();
    expect(await (await wireClient(port)).exchange(bytes)).toBe('closed');
    expect(messages.join()).toMatch(reason);
    await expectOnlyGoodRecords(client);
  });

  it('does not cost the requests before it their answers', async () => {
    const { client } = await portWithTopic();
    const answers = await Promise.all([client.send(batch(['a'])), client.exchange(hex('7fffffff'))]);
    expect(answers).toMatchObject([{ errorCode: 0 }, 'closed']);
  });

  it('cannot flood the log', async () => {
    const { port, messages } = await portWithTopic();
    for (let count = 0; count < 40; count++) await (await wireClient(port)).exchange(hex('ffffffff'));
    expect(messages).toHaveLength(20);
  });
});

describe('bad records', () => {
  it('refuses a wrong CRC', async () => {
    const { client } = await portWithTopic();
    const bytes = batch(['bad']);
    bytes[bytes.length - 2] ^= 1;
    expect((await client.send(bytes)).errorCode).toBe(CODE.CORRUPT_MESSAGE);
    await expectOnlyGoodRecords(client);
  });

  it('refuses batches that inflate past the limit, and serves another client meanwhile', async () => {
    const { client, port } = await portWithTopic();
    const bomb = Buffer.concat([
      batch(['x']).subarray(0, HEADER_BYTES),
      gzip.compress(Buffer.alloc(MAX_INFLATED_BYTES + 1)),
    ]);
    bomb.writeInt32BE(bomb.length - AT.leaderEpoch, AT.length);
    bomb.writeInt16BE(1, AT.attributes);
    sealBatch(bomb);
    const other = await recordClient(port);
    const partitionData = Array(8).fill({ index: 0, records: bomb });
    const refused = client.call(produce, 9, { acks: 1, topicData: [{ name: 't', partitionData }] });
    await until('the request to be sent', () => client.socket.writableLength === 0);
    expect(await Promise.race([refused, other.call(apiVersions, 0, {})])).toHaveProperty('apiKeys');
    expect((await refused).responses[0].partitionResponses.map(({ errorCode }) => errorCode)).toEqual(
      Array(8).fill(CODE.MESSAGE_TOO_LARGE),
    );
    await expectOnlyGoodRecords(other);
  });

  it('refuses an illegal topic name, and makes nothing on disk', async () => {
    const { client, dataDir } = await portWithTopic();
    const before = fs.readdirSync(dataDir);
    for (const name of ['', '..', '../up', 'a b', 'a\0', 'é', 'x'.repeat(250)]) {
      const { topics } = await client.call(metadata, 12, { topics: [{ name }] });
      const sent = await client.send(batch(['x']), { topic: name });
      expect([topics[0].errorCode, sent.errorCode]).toEqual(Array(2).fill(CODE.INVALID_TOPIC_EXCEPTION));
    }
    expect(fs.readdirSync(dataDir)).toEqual(before);
  });
});

it('refuses writes on a full disk, serves reads, and keeps all that it acknowledged', async () => {
  const { client, disk } = await portWithTopic();
  await client.send(batch(['before']));
  disk.intercept = async (operation, _file, proceed, [chunks, position]) => {
    if (operation !== 'write') return proceed();
    await proceed([chunks[0].subarray(0, 30)], position);
    throw systemError('ENOSPC');
  };
  expect((await client.send(batch(['refused']))).errorCode).toBe(CODE.KAFKA_STORAGE_ERROR);
  expect(valuesIn((await client.read([0]))[0])).toEqual(['before']);
  disk.intercept = (_operation, _file, proceed) => proceed();
  await client.send(batch(['after']));
  expect(valuesIn((await client.read([0]))[0])).toEqual(['before', 'after']);
});

describe('memory', () => {
  const smallPool = { 'queued.max.request.bytes': String(2 ** 20) };

  it('gives none to a frame that is only announced', async () => {
    const { client, port } = await portWithTopic({ ...smallPool, 'connection.stall.timeout.ms': '600000' });
    for (let count = 0; count < 20; count++) (await wireClient(port)).socket.write(hex('06000000 0000'));
    expect((await client.send(large())).errorCode).toBe(0);
  });

  it('stops reading producers while the disk is behind, and still answers small requests', async () => {
    const { client, port, disk, topic } = await portWithTopic(smallPool);
    const release = holdSyncs(disk);
    const producers = await Promise.all([1, 2, 3, 4].map(() => recordClient(port)));
    const sends = producers.flatMap((producer) => Array.from({ length: 10 }, () => producer.send(large())));
    await until('an append', () => topic.log(0).size > 0);
    for (let count = 0; count < 200; count++) await client.call(apiVersions, 0, {});
    expect(topic.log(0).size).toBeLessThan(2 * 2 ** 20);
    release();
    expect(new Set((await Promise.all(sends)).map(({ baseOffset }) => baseOffset)).size).toBe(40);
  });

  it('takes it back from a client that stops halfway through a frame', async () => {
    const { client, port, messages } = await portWithTopic({
      ...smallPool,
      'connection.stall.timeout.ms': '200',
    });
    const stalled = await wireClient(port);
    expect(await stalled.exchange(Buffer.concat([hex('06000000'), Buffer.alloc(2 ** 21)]))).toBe('closed');
    expect(messages.join()).toMatch(/connection.stall.timeout.ms/);
    expect((await client.send(large())).errorCode).toBe(0);
  });

  it('takes no more requests from a client that does not read its responses', async () => {
    const { client, port, topic } = await portWithTopic();
    await client.send(large());
    const deaf = await wireClient(port);
    const fetches = Array(200).fill(requestFrame(fetch, 12, fetchRequest([0])));
    const last = requestFrame(produce, 9, produceRequest(batch(['last']), { partition: 1 }));
    deaf.socket.pause().write(Buffer.concat([...fetches, last]));
    for (let count = 0; count < 220; count++) await client.read([0]);
    expect(topic.log(1).size).toBe(0);
    deaf.socket.resume();
    await until('the last request', () => topic.log(1).size > 0);
  });
});

it('meets damaged requests of every API with a refusal or a closed connection, never a fault', async () => {
  const { port, client, messages } = await portWithTopic({
    'auto.create.topics.enable': 'false',
    'max.connections': '5000',
  });
  // These would rightly take the topic away, slow the last client down, or wait for other members.
  const apis = APIS.filter(({ name }) => !/^(DeleteTopics|Create|.*Alter|JoinGroup)/.test(name));
  const requests = fc
    .constantFrom(...sampleRequests(apis))
    .chain((sample) => damaged(sample.body).map((body) => ({ ...sample, body })));
  let answered = 0;
  for (const { api, version, body } of fc.sample(requests, { seed: 20_240_612, numRuns: 1500 })) {
    const header = hex(`0000 0000 00000001 ffff ${api.at(version).flexible ? '00' : ''}`);
    header.writeInt16BE(api.key);
    header.writeInt16BE(version, 2);
    const sender = await wireClient(port);
    const answer = sender.exchange(framed(Buffer.concat([header, body])));
    sender.socket.end();
    if ((await answer) !== 'closed') answered++;
  }
  expect(answered).toBeGreaterThan(200);
  expect(messages.filter((message) => /\n\s+at /.test(message))).toEqual([]);
  await expectOnlyGoodRecords(client);
});
