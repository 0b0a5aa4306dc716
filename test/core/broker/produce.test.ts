import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { decodeBatches } from '../../../core/log/batch/decode.ts';
import { AT, ATTRIBUTE, checkCrc, readHeader, sealBatch } from '../../../core/log/batch/header.ts';
import { DiskFullError, OffsetOutOfRangeError } from '../../../core/log/errors.ts';
import { MAX_PRODUCERS, Producers } from '../../../core/log/producers/producers.ts';
import { offsetForTime } from '../../../core/log/time-search.ts';
import { openBroker } from '../../support/broker.ts';
import { systemError } from '../../support/faulty-disk.ts';
import { flipByte, START } from '../../support/log.ts';
import { clientBatch, committedValues } from '../../support/producer.ts';
import { restart } from '../../support/restart.ts';

async function withTopic(config = {}, brokerConfig = {}) {
  const home = await openBroker(brokerConfig);
  await home.broker.createTopic('t', { config });
  const log = () => home.broker.topics.get('t').log(0);
  const put = async (bytes, options?) => {
    const result = await home.broker.produce(home.broker.topics.get('t'), 0, bytes, options);
    await log().durable(result.endOffset);
    return result;
  };
  /** Resolves with the offset, or with the refusal. */
  const send = (baseSequence, { producerId = 7, producerEpoch = 0, count = 1 } = {}) =>
    put(clientBatch(Array(count).fill(`${baseSequence}`), { producerId, producerEpoch, baseSequence })).then(
      ({ baseOffset }) => baseOffset,
      (error) => error.code ?? error.name,
    );
  return { home, log, put, send };
}

function edited(bytes, at, byte) {
  bytes[at] = byte;
  sealBatch(bytes);
  return bytes;
}

describe("a client's batch", () => {
  it.each([
    ['a wrong checksum', 'CORRUPT_MESSAGE', () => clientBatch(['value']).fill(0, 68, 69)],
    ['half a batch', 'CORRUPT_MESSAGE', () => clientBatch(['value']).subarray(0, 65)],
    ['no bytes', 'INVALID_RECORD', () => Buffer.alloc(0)],
    ['an older format', 'INVALID_RECORD', () => edited(clientBatch(['v']), AT.magic, 1)],
    ['two batches', 'INVALID_RECORD', () => Buffer.concat([clientBatch(['a']), clientBatch(['b'])])],
    ['a gap in its offsets', 'INVALID_RECORD', () => clientBatch(['v'], { lastOffset: 3 })],
    ['a record with the wrong offset', 'INVALID_RECORD', () => edited(clientBatch(['v']), 64, 2)],
    ['fewer records than it claims', 'INVALID_RECORD', () => clientBatch(['v'], { lastOffset: 1, count: 2 })],
    ['a marker', 'INVALID_RECORD', () => clientBatch(['v'], { attributes: ATTRIBUTE.control })],
    ['a codec that it does not use', 'INVALID_RECORD', () => clientBatch(['v'], { attributes: 4 })],
    ['a producer id but no sequence', 'INVALID_RECORD', () => clientBatch(['v'], { producerId: 1 })],
    ['too many bytes', 'MESSAGE_TOO_LARGE', () => clientBatch(['v'.repeat(2 ** 20)])],
    ["the broker's timestamp type", 'INVALID_TIMESTAMP', () => clientBatch(['v'], { attributes: 8 })],
    ['a time two hours ahead', 'INVALID_TIMESTAMP', () => clientBatch([{ timestamp: START + 7_200_000 }])],
  ])('is refused with %s', async (_, code, bytes) => {
    const { log, put } = await withTopic();
    await expect(put(bytes())).rejects.toMatchObject({ code });
    expect(log().size).toBe(0);
  });

  it('needs keys on a compacted topic, compressed or not', async () => {
    const { put } = await withTopic({ 'cleanup.policy': 'compact' });
    for (const codec of ['none', 'zstd']) {
      await expect(put(clientBatch([{ key: 'k' }, 'v'.repeat(99)], { codec }))).rejects.toThrow(
        'needs a key',
      );
    }
  });

  it("is stored as sent, whatever the topic's codec, and found by time", async () => {
    const { log, put } = await withTopic({ 'compression.type': 'gzip' });
    const records = [10, 30, 20].map((timestamp) => ({ value: 'v'.repeat(99), timestamp }));
    const sent = clientBatch(records, { codec: 'lz4' });
    await put(Buffer.from(sent));
    expect(await log().read(0, 1000)).toEqual(sent);
    expect(await offsetForTime(log(), 11)).toEqual({ offset: 1, timestamp: 30 });
  });

  it('gets its greatest timestamp if the client left that out', async () => {
    const { log, put } = await withTopic();
    await put(clientBatch(['v'], { maxTimestamp: -1 }));
    const stored = await log().read(0, 1000);
    checkCrc(stored);
    expect(readHeader(stored).maxTimestamp).toBe(START);
  });
});

describe('topic settings', () => {
  it("stamps clients' and connectors' records once the type becomes LogAppendTime", async () => {
    const { home, log, put } = await withTopic();
    const idempotent = () => clientBatch(['b'], { producerId: 1, producerEpoch: 0, baseSequence: 0 });
    expect((await put(clientBatch(['a']))).logAppendTime).toBe(-1);
    await home.broker.topics.alter('t', { config: { 'message.timestamp.type': 'LogAppendTime' } });
    home.clock.now += 5;
    expect((await put(idempotent())).logAppendTime).toBe(START + 5);
    home.clock.now += 5;
    expect((await put(idempotent())).logAppendTime).toBe(START + 5);
    await home.produce('t', 0, 'c');
    const { records } = decodeBatches(await log().read(0, 1000), 0);
    expect(records.map(({ timestamp }) => timestamp - START)).toEqual([0, 5, 10]);
  });

  it('refuses acks=all and connectors, but not acks=1, when min.insync.replicas is above 1', async () => {
    const { home, put } = await withTopic({}, { 'min.insync.replicas': '2' });
    await expect(put(clientBatch(['all']), { acks: -1 })).rejects.toMatchObject({
      code: 'NOT_ENOUGH_REPLICAS',
    });
    await expect(home.produce('t', 0, 'own')).rejects.toThrow('--config min.insync.replicas=1');
    await put(clientBatch(['one']), { acks: 1 });
    expect(await committedValues(home)).toEqual(['one']);
  });

  it('accepts a key that has no effect with a warning, and refuses one that needs a cluster', async () => {
    const { home } = await withTopic({ 'flush.ms': '1', 'remote.storage.enable': 'false' });
    expect(home.messages).toEqual([expect.stringMatching(/"t": flush.ms: has no effect/)]);
    await expect(
      home.broker.topics.alter('t', { config: { 'remote.storage.enable': 'true' } }),
    ).rejects.toThrow('Only a Kafka cluster');
    await expect(openBroker({ 'default.replication.factor': '3' })).rejects.toThrow('Only a Kafka cluster');
  });

  it('compacts after max.compaction.lag.ms, though the log is not dirty enough', async () => {
    const config = {
      'cleanup.policy': 'compact',
      'min.cleanable.dirty.ratio': '1',
      'max.compaction.lag.ms': '100',
    };
    const { home } = await withTopic(config);
    for (const value of ['old', 'new']) {
      await home.produce('t', 0, { key: 'k', value, timestamp: home.clock.now });
      home.clock.now += 100;
      await home.broker.housekeeping.expire();
      await home.broker.housekeeping.compact();
    }
    expect(await committedValues(home)).toEqual(['new']);
  });
});

describe('deleting records', () => {
  it('hides them from the middle of a batch, survives a kill, and frees whole segments', async () => {
    const { home, log } = await withTopic({ 'segment.bytes': '100' });
    for (const batch of ['ab', 'cd', 'ef']) await home.produce('t', 0, ...batch);
    const topic = home.broker.topics.get('t');
    await expect(home.broker.deleteRecords(topic, 0, 7)).rejects.toThrow(OffsetOutOfRangeError);
    expect([
      await home.broker.deleteRecords(topic, 0, 3),
      await home.broker.deleteRecords(topic, 0, 1),
    ]).toEqual([3, 3]);
    await restart(home, 'kill');
    await expect(log().read(2, 100)).rejects.toThrow(OffsetOutOfRangeError);
    await home.broker.housekeeping.expire();
    expect(
      log()
        .segments()
        .map(({ baseOffset }) => baseOffset),
    ).toEqual([2, 4]);
    expect(await committedValues(home)).toEqual([...'def']);
    expect((await offsetForTime(log(), 0)).offset).toBe(3);
  });

  it('is refused on a topic that is only compacted', async () => {
    const { home } = await withTopic({ 'cleanup.policy': 'compact' });
    await expect(home.broker.deleteRecords(home.broker.topics.get('t'), 0, 0)).rejects.toMatchObject({
      code: 'POLICY_VIOLATION',
    });
  });
});

describe('an idempotent producer', () => {
  const OUT_OF_ORDER = 'OUT_OF_ORDER_SEQUENCE_NUMBER';
  const snapshots = (dataDir) =>
    fs
      .readdirSync(path.join(dataDir, 't-0'))
      .filter((name) => name.endsWith('.snapshot'))
      .map((name) => path.join(dataDir, 't-0', name));

  it('has repeats of its last five batches answered, and gaps and old epochs refused', async () => {
    const { home, send } = await withTopic();
    const sequences = [0, 1, 1, 2, 4, 3, 4, 5, 1, 0];
    expect(await Promise.all(sequences.map((each) => send(each)))).toEqual([
      0,
      1,
      1,
      2,
      OUT_OF_ORDER,
      3,
      4,
      5,
      1,
      OUT_OF_ORDER,
    ]);
    expect(await send(5, { count: 2 })).toBe(OUT_OF_ORDER);
    expect([await send(6, { producerEpoch: 1 }), await send(0, { producerEpoch: 1 })]).toEqual([
      OUT_OF_ORDER,
      6,
    ]);
    expect(await send(6)).toBe('INVALID_PRODUCER_EPOCH');
    expect(await committedValues(home)).toEqual([...'0123450']);
  });

  it('goes on from sequence 0 after the greatest', async () => {
    const { send } = await withTopic();
    const last = 2 ** 31 - 1;
    expect([await send(last, { count: 2 }), await send(last, { count: 2 }), await send(1)]).toEqual([
      0, 0, 2,
    ]);
  });

  it.each([
    ['clean stop', 'as it is', undefined],
    ['kill', 'as it is', undefined],
    ['clean stop', 'damaged', (dataDir) => snapshots(dataDir).forEach((file) => flipByte(file, 20))],
    ['kill', 'missing', (dataDir) => snapshots(dataDir).forEach((file) => fs.rmSync(file))],
  ])('is remembered after a %s, with its snapshot %s', async (how, _, damage) => {
    const { home, send } = await withTopic({ 'segment.bytes': '150' });
    for (let sequence = 0; sequence < 7; sequence++) await send(sequence);
    await restart(home, how, damage);
    expect(await Promise.all([2, 6, 8, 7].map((each) => send(each)))).toEqual([2, 6, OUT_OF_ORDER, 7]);
    expect(snapshots(home.dataDir).length).toBeLessThanOrEqual(2);
  });

  it('is remembered when retention has removed all its records, until it expires', async () => {
    const { home, log, send } = await withTopic({ 'retention.ms': '1' });
    await send(0);
    home.clock.now += 10;
    await home.broker.housekeeping.expire();
    await restart(home, 'kill');
    expect([log().size, await send(0), await send(5)]).toEqual([0, 0, OUT_OF_ORDER]);
    home.clock.now += 86_400_001;
    await home.broker.housekeeping.expire();
    expect([log().producers.states.size, await send(5)]).toEqual([0, 1]);
  });

  it('costs no reading of the log after a clean stop', async () => {
    const { home, send } = await withTopic({ 'segment.bytes': '20000', 'index.interval.bytes': '100' });
    await Promise.all(Array.from({ length: 1000 }, (_, sequence) => send(sequence)));
    await home.close();
    let bytesRead = 0;
    home.disk.intercept = (operation, _, proceed, [, length]) => (
      operation === 'read' && (bytesRead += length),
      proceed()
    );
    Object.assign(home, await openBroker({}, home.dataDir, home.disk));
    expect(bytesRead).toBeLessThan(500);
    expect(await send(999)).toBe(999);
  });

  it.each([0, 2])('keeps its order when the write of sequence %i fails on a full disk', async (failing) => {
    const { home, send } = await withTopic();
    for (let sequence = 0; sequence < failing; sequence++) await send(sequence);
    let writes = 0;
    home.disk.intercept = (operation, _, proceed) =>
      operation === 'write' && writes++ === 0 ? Promise.reject(systemError('ENOSPC')) : proceed();
    expect(await Promise.all([send(failing), send(failing)])).toEqual([
      DiskFullError.name,
      DiskFullError.name,
    ]);
    expect([await send(failing + 1), await send(failing), await send(failing + 1)]).toEqual([
      OUT_OF_ORDER,
      failing,
      failing + 1,
    ]);
  });

  it('is forgotten early, longest idle first, when a partition has too many', () => {
    const producers = new Producers();
    const header = readHeader(clientBatch(['v'], { producerEpoch: 0, baseSequence: 0 }));
    producers.apply({ header: { ...header, producerId: 0, attributes: ATTRIBUTE.transactional } }, 0);
    for (let producerId = 1; producerId <= MAX_PRODUCERS; producerId++)
      producers.expect({ ...header, producerId }, 0);
    expect([producers.states.size, producers.states.has(0), producers.states.has(1)]).toEqual([
      MAX_PRODUCERS,
      true,
      false,
    ]);
  });

  it('never gets an id that was given out before, though the clock goes back', async () => {
    const { home } = await withTopic();
    const first = await home.broker.transactions.newProducer();
    home.clock.now = 0;
    await restart(home, 'kill');
    expect((await home.broker.transactions.newProducer()).producerId).toBeGreaterThan(first.producerId);
  });
});
