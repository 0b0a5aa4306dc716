import { describe, expect, it } from 'vitest';
import { linkClient } from '../../../dist/core/cluster/link/client.js';
import { ATTRIBUTE, splitBatches } from '../../../dist/core/log/batch/header.js';
import { loadPlugins } from '../../../dist/worker/runtime/config/plugins.js';
import { validateConnector } from '../../../dist/worker/runtime/config/validate.js';
import { transactionalProducer } from '../../support/producer.ts';
import { until } from '../../support/until.ts';
import { startWorker } from '../../support/worker.ts';

const under = (prefix: string, own: Record<string, string>) =>
  Object.fromEntries(Object.entries(own).map(([key, text]) => [prefix + key, text]));
const consumer = (own) => under('consumer.override.', own);
const producer = (own) => under('producer.override.', own);

describe("a source's producer", () => {
  /** Runs a source of ten records, and gives the headers of the batches in the first partition's file. */
  async function batchesOf(w, topic: string, own = {}) {
    await w.source(topic, { topic, count: '10', padding: '300', ...own });
    await until('the records', () => w.tasks(topic)[0]?.records === 10);
    const bytes = await w.cluster.broker.topics
      .get(topic)
      .log(0)
      .read(0, 2 ** 20);
    return splitBatches(bytes).map(({ header }) => header);
  }

  it('compresses as the worker says, unless the connector or the topic says otherwise', async () => {
    const w = await startWorker({ 'producer.compression.type': 'gzip' });
    await w.cluster.createTopic('c', { config: { 'compression.type': 'zstd' } });
    const lz4 = producer({ 'compression.type': 'LZ4' });
    const all = [await batchesOf(w, 'a'), await batchesOf(w, 'b', lz4), await batchesOf(w, 'c', lz4)];
    expect(all.map(([{ attributes }]) => attributes & ATTRIBUTE.codec)).toEqual([1, 3, 4]);
  });

  it('keeps batches within batch.size', async () => {
    const w = await startWorker();
    const counts = (await batchesOf(w, 't', producer({ 'batch.size': '900' }))).map(({ count }) => count);
    expect(counts).toEqual([2, 2, 1, 2, 2, 1]);
  });

  it('can ignore keys', async () => {
    const w = await startWorker({ 'num.partitions': '4' });
    const used = async (topic: string) =>
      (await Promise.all([0, 1, 2, 3].map((at) => w.read(topic, at)))).filter(({ length }) => length > 0)
        .length;
    await batchesOf(w, 'keyed');
    await batchesOf(w, 'sticky', producer({ 'partitioner.ignore.keys': 'true' }));
    expect([(await used('keyed')) > 1, await used('sticky')]).toEqual([true, 1]);
  });
});

describe("a sink's consumer", () => {
  it('starts at the latest record once, and misses nothing after that', async () => {
    const w = await startWorker();
    await w.produce('t', 'old');
    await w.sink('s', { topics: 't,later', ...consumer({ 'auto.offset.reset': 'latest' }) });
    await until('its partition', () => w.tasks('s')[0]?.partitions?.length === 1);
    await w.produce('later', 'first');
    await until('the new topic', () => w.flushed('s').length === 1);
    await w.worker.setTarget('s', 'PAUSED');
    await w.produce('t', 'meanwhile');
    await w.worker.setTarget('s', 'RUNNING');
    await until('the next record', () => w.flushed('s').length === 2);
    expect(w.flushed('s')).toEqual(['first', 'meanwhile']);
  });

  it('commits the latest place of an empty partition at once, so that a kill cannot move it on', async () => {
    const w = await startWorker({ 'offset.flush.interval.ms': '3600000' });
    await w.cluster.createTopic('t', {});
    await w.sink('s', consumer({ 'auto.offset.reset': 'latest' }));
    await until('its partition', () => w.tasks('s')[0]?.partitions?.length === 1);
    expect(await w.committed('s')).toEqual([0]);
  });

  it('starts a given time ago', async () => {
    const w = await startWorker({ 'consumer.auto.offset.reset': 'by_duration:PT1H30M' });
    const aged = (hours: number) => ({
      value: Buffer.from(`${hours}`),
      timestamp: Date.now() - hours * 3_600_000,
    });
    await w.produce('t', aged(2), aged(1), aged(0));
    await w.sink('s');
    await until('the commit', async () => (await w.committed('s'))[0] === 3);
    expect(w.flushed('s')).toEqual([1, 0]);
  });

  it('fails with no offset under auto.offset.reset=none', async () => {
    const w = await startWorker();
    await w.produce('t', 'a');
    await w.sink('s', consumer({ 'auto.offset.reset': 'none' }));
    expect((await w.taskIn('s', 'FAILED')).trace).toMatch(/No offset is committed for t-0/);
  });

  it('goes on in the group that it names, under its own client id', async () => {
    const w = await startWorker();
    await w.produce('t', 'a', 'b');
    await w.cluster.setGroupOffsets('mine', [{ topic: 't', partition: 0, offset: 1 }]);
    await w.sink('s', consumer({ 'group.id': 'mine', 'client.id': 'me' }));
    await until('the commit', async () => (await w.cluster.groupOffsets('mine'))[0].offset === 2);
    expect(w.flushed('s')).toEqual(['b']);
    expect(await w.cluster.listGroups()).toMatchObject([{ id: 'mine', members: [{ clientId: 'me' }] }]);
  });

  it('gets aborted and open transactions only under read_uncommitted', async () => {
    const w = await startWorker();
    await w.produce('t', 'plain');
    const writer = await transactionalProducer(w.cluster, 'writer');
    await writer.send('t', 0, '"aborted"');
    await writer.abort();
    await writer.send('t', 0, '"open"');
    await Promise.all([
      w.sink('careful'),
      w.sink('eager', consumer({ 'isolation.level': 'read_uncommitted' })),
    ]);
    await until(
      'both',
      async () => w.flushed('eager').length === 3 && (await w.committed('careful'))[0] === 3,
    );
    expect([w.flushed('careful'), w.flushed('eager')]).toEqual([['plain'], ['plain', 'aborted', 'open']]);
  });

  it.each([
    [
      { maxRecords: 2 },
      [
        [0, 1],
        [2, 3],
        [4, 5],
      ],
    ],
    [
      { fetchBytes: 0 },
      [
        [0, 1, 2],
        [3, 4, 5],
      ],
    ],
    [
      { partitionFetchBytes: 10 },
      [
        [0, 1, 2],
        [3, 4, 5],
      ],
    ],
    [{}, [[0, 1, 2, 3, 4, 5]]],
  ])('takes records within %j', async (limits, expected) => {
    const w = await startWorker();
    await w.produce('t', 'a', 'b', 'c');
    await w.produce('t', 'd', 'e', 'f');
    const { signal } = new AbortController();
    const session = w.cluster.connect({ stopping: signal, waiting() {} });
    const options = { group: 'g', clientId: 'c', subscription: { topics: ['t'] }, expectedMembers: 1 };
    const reader = await linkClient(session.link).consumer({ ...options, ...limits });
    const polls = [];
    while (polls.flat().length < 6) {
      const event = await reader.poll(50, signal);
      if (event.kind === 'gained') for (const { partition } of event.partitions) reader.seek(partition, 0);
      for (const { records, nextOffset } of event.fetched ?? []) {
        polls.push(records.map(({ offset }) => offset));
        expect(nextOffset).toBe(records.at(-1).offset + 1);
      }
    }
    await session.close();
    expect(polls).toEqual(expected);
  });

  it('picks up a topic that matches topics.regex and is made later', async () => {
    const w = await startWorker();
    await w.sink('s', { topics: '', 'topics.regex': 'shop\\..+', ...consumer({ 'max.poll.records': '1' }) });
    await until('the task to join', () => w.tasks('s')[0]?.partitions);
    await w.produce('workshop.tools', 'no');
    await w.produce('shop.orders', 'a', 'b');
    await until('the new topic', () => w.flushed('s').length === 2);
    expect([w.flushed('s'), w.tasks('s')[0].partitions]).toEqual([
      ['a', 'b'],
      [{ topic: 'shop.orders', partition: 0 }],
    ]);
  });
});

describe('validation', () => {
  const sink = { name: 'out', 'connector.class': 'FileStreamSink', topics: 't' };
  const keysOf = async (own, worker = {}) => {
    const { errors, warnings } = validateConnector({ ...sink, ...own }, await loadPlugins(), worker);
    return [errors, warnings].map((problems) => problems.map(({ key }) => key));
  };

  it.each([
    'consumer.override.sasl.mechanism',
    'producer.override.linger.ms',
    'producer.override.acks',
    'admin.override.retries',
    'producer.override.lingr.ms',
  ])('warns that %s does nothing', async (key) => expect(await keysOf({ [key]: '1' })).toEqual([[], [key]]));

  it.each([
    'consumer.override.bootstrap.servers',
    'producer.override.value.serializer',
    'producer.override.compression.type',
    'consumer.override.auto.offset.reset',
  ])('refuses %s=elsewhere', async (key) =>
    expect(await keysOf({ [key]: 'elsewhere' })).toEqual([[key], []]),
  );

  it.each([
    ['None', ['sasl.mechanism', 'group.id']],
    ['org.apache.kafka.connect.connector.policy.PrincipalConnectorClientConfigOverridePolicy', ['group.id']],
    ['Allowlist', ['sasl.mechanism']],
    ['all', []],
  ])('holds to the policy %s', async (policy, refused) => {
    const worker = under('connector.client.config.override.', { policy, allowlist: 'group.id' });
    const [errors] = await keysOf(consumer({ 'sasl.mechanism': 'PLAIN', 'group.id': 'g' }), worker);
    expect(errors).toEqual(refused.map((key) => `consumer.override.${key}`));
  });
});
