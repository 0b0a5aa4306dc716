import { randomBytes } from 'node:crypto';
import { describe, expect, it, onTestFinished } from 'vitest';
import { COMPRESSIONS } from '../../../core/cluster/client.ts';
import { linkClient } from '../../../core/cluster/link/client.ts';
import { FatalError, TransientError } from '../../../core/sdk/index.ts';
import { until } from '../../support/until.ts';

export const never = new AbortController().signal;
export const unique = (name: string) => `${name}-${randomBytes(4).toString('hex')}`;
export const record = (topic, value, rest = {}) => ({
  topic,
  timestamp: Date.now(),
  key: null,
  value: value === null ? null : Buffer.from(value),
  headers: [],
  ...rest,
});
const numbers = ({ partitions }) => partitions.map((each) => each.partition.partition ?? each.partition);
const BRISK = { 'heartbeat.interval.ms': '100', 'fetch.max.wait.ms': '100' };

export async function newTopic(cluster, spec = {}) {
  const name = unique('t');
  await cluster.createTopic(name, spec);
  return name;
}

/** The committed records, up to the end as it is now. */
export async function recordsIn(cluster, topic, partition = 0) {
  const found = [];
  const end = await cluster.endOffset(topic, partition);
  for (let offset = 0; offset < end;) {
    const { records, nextOffset } = await cluster.read(topic, partition, offset, { ms: 1000 });
    found.push(...records);
    offset = nextOffset;
  }
  return found;
}

export async function valuesIn(cluster, topic, partition = 0) {
  return (await recordsIn(cluster, topic, partition)).map(({ value }) => String(value));
}

export function connect(cluster, options = {}) {
  const waits = [];
  const clients = { producer: {}, consumer: BRISK };
  const session = cluster.connect({
    stopping: never,
    waiting: (why) => waits.push(why),
    clients,
    ...options,
  });
  onTestFinished(() => session.close());
  return { session, waits, client: linkClient(session.link) };
}

export async function sourceOn(cluster, writer = {}, options = {}) {
  const task = connect(cluster, {
    writer: { transactionalId: unique('id'), retiredIds: [], exactlyOnce: true, ...writer },
    ...options,
  });
  await task.session.fence();
  return { ...task, producer: task.client.producer({}) };
}

export async function join(cluster, group, topic, options = {}, sessionOptions = {}) {
  const { client, session, waits } = connect(cluster, sessionOptions);
  const subscription = { topics: [topic] };
  const consumer = await client.consumer({
    group,
    clientId: 'c-0',
    subscription,
    expectedMembers: 1,
    ...options,
  });
  const next = () =>
    until('an event', async () => {
      const event = await consumer.poll(50, never);
      return event.kind !== 'idle' && event;
    });
  /** Starts each partition that it gains where the group left off, and reads until it has this many records. */
  const take = async (count) => {
    const records = [];
    while (records.length < count) {
      const event = await next();
      if (event.kind === 'records') records.push(...event.fetched.flatMap((each) => each.records));
      for (const { partition, committed, initialOffset } of event.kind === 'gained' ? event.partitions : [])
        consumer.seek(partition, committed ?? initialOffset);
    }
    return records;
  };
  const values = async (count) => (await take(count)).map(({ value }) => String(value));
  return { consumer, session, waits, next, take, values };
}

/** What the runtime relies on, whichever back end `open` gives. */
export function backendContract(open) {
  describe('topics', () => {
    it('are made, described, changed and deleted', async () => {
      const cluster = await open();
      const name = await newTopic(cluster, { partitions: 2, config: { 'retention.ms': '86400000' } });
      await expect(cluster.createTopic(name, {})).rejects.toMatchObject({ kind: 'conflict' });
      await cluster.write([record(name, 'a', { partition: 1 }), record(name, 'b', { partition: 1 })]);
      const made = await cluster.describeTopic(name);
      expect(made).toMatchObject({
        internal: false,
        config: { 'retention.ms': '86400000' },
        partitions: [{ endOffset: 0 }, { partition: 1, startOffset: 0, stableOffset: 2, endOffset: 2 }],
      });
      expect(made.partitions[1].bytes).toBeGreaterThan(61);
      expect(made.partitions[1].isr).toContain(made.partitions[1].leader);
      expect((await cluster.listTopics()).find((each) => each.name === name)).toEqual(made);

      await cluster.alterTopic(name, {
        partitions: 3,
        config: { 'retention.ms': null, 'segment.ms': '600000' },
      });
      const { config, partitions } = await cluster.describeTopic(name);
      expect([config, partitions.length]).toEqual([{ 'segment.ms': '600000' }, 3]);

      await cluster.deleteTopic(name);
      await expect(cluster.describeTopic(name)).rejects.toMatchObject({ kind: 'not-found' });
      await cluster.createTopic(name, {});
      expect((await cluster.describeTopic(name)).id).not.toBe(made.id);
      await cluster.write([record(name, 'fresh')]);
      expect(await valuesIn(cluster, name)).toEqual(['fresh']);
    });

    it('refuse what cannot be, and are not made by being asked about', async () => {
      const cluster = await open();
      const [name, missing] = [await newTopic(cluster, { partitions: 2 }), unique('missing')];
      const kindOf = (call) => call.then(() => 'done').catch(({ kind }) => kind);
      const notFound = [
        cluster.read(missing, 0, 0),
        cluster.read(name, 2, 0),
        cluster.endOffset(missing, 0),
        cluster.alterTopic(missing, { partitions: 2 }),
        cluster.deleteTopic(missing),
        cluster.setGroupOffsets(unique('g'), [{ topic: missing, partition: 0, offset: 1 }]),
      ];
      expect(await Promise.all(notFound.map(kindOf))).toEqual(notFound.map(() => 'not-found'));
      const invalid = [
        cluster.createTopic('no spaces', {}),
        cluster.createTopic(missing, { config: { 'retention.ms': 'soon' } }),
        cluster.alterTopic(name, { partitions: 1 }),
        cluster.read(name, 0, 5),
      ];
      expect(await Promise.all(invalid.map(kindOf))).toEqual(invalid.map(() => 'invalid'));
      expect(await kindOf(cluster.describeTopic(missing))).toBe('not-found');
    });

    it('give back keys, null and empty values, repeated headers and timestamps as they were', async () => {
      const cluster = await open();
      const name = await newTopic(cluster);
      const headers = [
        { key: 'é', value: Buffer.from('1') },
        { key: 'other', value: null },
        { key: 'é', value: Buffer.alloc(0) },
      ];
      const at = Date.now() - 5000;
      const written = [
        record(name, null, { key: Buffer.from([0, 255]), headers, timestamp: at }),
        record(name, '', { key: Buffer.alloc(0), timestamp: at + 1000 }),
      ];
      await cluster.write(written);
      expect(await recordsIn(cluster, name)).toEqual(
        written.map(({ key, value, headers, timestamp }, offset) => ({
          key,
          value,
          headers,
          timestamp,
          offset,
        })),
      );
      const times = [0, at + 1, at + 1001].map((time) => cluster.offsetForTime(name, 0, time));
      expect(await Promise.all(times)).toEqual([0, 1, undefined]);
    });

    it('answer a long read when a record comes, or when it is called off, and hold up nothing meanwhile', async () => {
      const cluster = await open();
      const name = await newTopic(cluster, { partitions: 2 });
      const off = new AbortController();
      const [fed, starved] = [0, 1].map((each) =>
        cluster.read(name, each, 0, { ms: 600_000, signal: off.signal }),
      );
      await cluster.write([record(name, 'a', { partition: 0 })]);
      expect((await fed).nextOffset).toBe(1);
      off.abort();
      expect(await starved).toEqual({ records: [], nextOffset: 0 });
    });
  });

  describe('a producer', () => {
    it.each(COMPRESSIONS)(
      'keeps the order of overlapping sends of many batches, with %s',
      async (compression) => {
        const cluster = await open();
        const name = unique('t');
        const options = { compression, batchBytes: 600, topicSpec: () => ({ partitions: 2 }) };
        const producer = connect(cluster).client.producer(options);
        const values = Array.from({ length: 400 }, (_, at) => `${'x'.repeat(50)}${at}`);
        const records = values.map((value, at) => record(name, value, { partition: at % 2 }));
        await Promise.all([0, 100, 200, 300].map((from) => producer.send(records.slice(from, from + 100))));
        expect(await valuesIn(cluster, name, 1)).toEqual(values.filter((_, at) => at % 2 === 1));
        expect((await (await join(cluster, unique('g'), name)).values(400)).sort()).toEqual(values.sort());
      },
    );

    it('makes a missing topic, and refuses a record that is too large for one', async () => {
      const cluster = await open();
      const [made, small] = [
        unique('t'),
        await newTopic(cluster, { config: { 'max.message.bytes': '200' } }),
      ];
      const producer = connect(cluster).client.producer({});
      await producer.send([
        record(made, 'a'),
        ...['b', 'c', 'd'].map((each) => record(small, each.repeat(100))),
      ]);
      expect([await valuesIn(cluster, made), (await valuesIn(cluster, small)).length]).toEqual([['a'], 3]);
      await expect(producer.send([record(small, 'x'.repeat(200))])).rejects.toThrow(FatalError);
      await expect(producer.send([record(made, 'later')])).rejects.toThrow('max.message.bytes');
    });

    it('writes nothing once its session is closed', async () => {
      const cluster = await open();
      const name = await newTopic(cluster);
      const { producer, session } = await sourceOn(cluster);
      await session.close();
      await expect(producer.send([record(name, 'late')])).rejects.toThrow(TransientError);
      expect(await valuesIn(cluster, name)).toEqual([]);
    });
  });

  describe('a transaction', () => {
    it('shows its records and positions together, or never', async () => {
      const cluster = await open();
      const [name, positions] = [await newTopic(cluster), await newTopic(cluster)];
      const { producer } = await sourceOn(cluster);
      const send = (value, step) => producer.send([record(name, value)], [record(positions, value)], step);
      await send('a', 'continue');
      // Only a commit has to wait for the disk.
      await until('the record to be durable', () => cluster.endOffset(name, 0));
      expect([await cluster.endOffset(name, 0), (await cluster.read(name, 0, 0)).records]).toEqual([1, []]);
      await Promise.all([
        send('b', 'commit'),
        send('lost', 'continue'),
        send('lost too', 'abort'),
        send('c', 'commit'),
        send('d', 'commit'),
      ]);
      const kept = ['a', 'b', 'c', 'd'];
      expect([await valuesIn(cluster, name), await valuesIn(cluster, positions)]).toEqual([kept, kept]);
      expect(await (await join(cluster, unique('g'), name)).values(4)).toEqual(kept);
      const careless = await join(cluster, unique('g'), name, { readsUncommitted: true });
      expect(await careless.values(5)).toContain('lost');
    });

    it('is hidden from a reader that starts within it, a batch at a time', async () => {
      const cluster = await open();
      const name = await newTopic(cluster);
      const [one, other] = [await sourceOn(cluster), await sourceOn(cluster)];
      for (const value of ['lost 0', 'lost 1'])
        await one.producer.send([record(name, value)], [], 'continue');
      await other.producer.send([record(name, 'a')]);
      await one.producer.send([], [], 'abort');
      await one.producer.send([record(name, 'b')]);
      const group = unique('g');
      await cluster.setGroupOffsets(group, [{ topic: name, partition: 0, offset: 1 }]);
      expect(await (await join(cluster, group, name, { fetchBytes: 1 })).values(2)).toEqual(['a', 'b']);
    });

    it('is aborted by a successor, and its writer shut out', async () => {
      const cluster = await open();
      const [name, transactionalId] = [await newTopic(cluster), unique('id')];
      const old = await sourceOn(cluster, { transactionalId });
      await old.producer.send([record(name, 'lost')], [], 'continue');
      const next = await sourceOn(cluster, { transactionalId });
      await next.producer.send([record(name, 'a')], [], 'continue');
      await expect(old.producer.send([record(name, 'late')])).rejects.toThrow();
      await old.session.close();
      await next.producer.send([record(name, 'b')]);
      expect(await valuesIn(cluster, name)).toEqual(['a', 'b']);
    });

    it('is aborted when its session closes', async () => {
      const cluster = await open();
      const name = await newTopic(cluster);
      const { producer, session } = await sourceOn(cluster, { transactionTimeoutMs: 600_000 });
      await producer.send([record(name, 'lost')], [], 'continue');
      await session.close();
      await cluster.write([record(name, 'a')]);
      expect(await valuesIn(cluster, name)).toEqual(['a']);
    });
  });

  describe('a consumer', () => {
    it('gets a moving partition only after its owner has released it, and starts at that commit', async () => {
      const cluster = await open();
      const [name, group] = [await newTopic(cluster, { partitions: 2 }), unique('g')];
      await cluster.write(['a', 'b'].map((value) => record(name, value, { partition: 1 })));
      const first = await join(cluster, group, name);
      expect(numbers(await first.next())).toEqual([0, 1]);

      const second = await join(cluster, group, name, { clientId: 'c-1' });
      const revoked = await first.next();
      expect([revoked.kind, numbers(revoked)]).toEqual(['revoked', [1]]);
      expect(numbers(await second.next())).toEqual([]);
      await first.consumer.commit(new Map([[revoked.partitions[0], 1]]));
      expect((await second.consumer.poll(20, never)).kind).toBe('idle');

      await first.consumer.poll(0, never);
      const [gained] = (await second.next()).partitions;
      expect(gained).toMatchObject({
        partition: { partition: 1 },
        committed: 1,
        wasReset: false,
        endOffset: 2,
      });
      second.consumer.seek(gained.partition, 1);
      expect(await second.values(1)).toEqual(['b']);

      const described = (await cluster.listGroups()).find(({ id }) => id === group);
      expect(described).toMatchObject({ state: 'Stable', protocolType: 'consumer' });
      expect(described.members.map(({ clientId, partitions }) => [clientId, partitions]).sort()).toEqual([
        ['c-0', [{ topic: name, partition: 0 }]],
        ['c-1', [{ topic: name, partition: 1 }]],
      ]);
    });

    it('takes over from a member that leaves, which can then commit nothing', async () => {
      const cluster = await open();
      const [name, group] = [await newTopic(cluster), unique('g')];
      const owner = await join(cluster, group, name);
      const [{ partition }] = (await owner.next()).partitions;
      const standby = await join(cluster, group, name, { clientId: 'c-1' });
      expect(numbers(await standby.next())).toEqual([]);
      await owner.session.close();
      expect(numbers(await standby.next())).toEqual([0]);
      await expect(owner.consumer.commit(new Map([[partition, 0]]))).rejects.toThrow(TransientError);
    });

    it('follows new topics and partitions, and sees a topic made again as another', async () => {
      const cluster = await open();
      const name = unique('t');
      const member = await join(cluster, unique('g'), name, { subscription: { pattern: `${name}.*|__.*` } });
      expect(numbers(await member.next())).toEqual([]);
      await cluster.createTopic(name, { partitions: 1 });
      const { id } = await cluster.describeTopic(name);
      expect((await member.next()).partitions.map(({ partition }) => partition)).toEqual([
        { topic: name, topicId: id, partition: 0 },
      ]);
      await cluster.alterTopic(name, { partitions: 2 });
      expect(numbers(await member.next())).toEqual([1]);

      await cluster.deleteTopic(name);
      await cluster.createTopic(name, { partitions: 1 });
      const fresh = await cluster.describeTopic(name);
      expect((await member.next()).kind).toBe('revoked');
      expect((await member.next()).partitions.map(({ partition }) => partition.topicId)).toEqual([fresh.id]);
    });

    it('is told where auto.offset.reset starts, and of an offset that is out of range', async () => {
      const cluster = await open();
      const name = await newTopic(cluster);
      await cluster.write([record(name, 'old', { timestamp: Date.now() - 7_200_000 }), record(name, 'new')]);
      const starts = ['earliest', 'latest', 'none', { agoMs: 3_600_000 }].map(async (reset) => {
        const { partitions } = await (await join(cluster, unique('g'), name, { reset })).next();
        return partitions[0].initialOffset;
      });
      expect(await Promise.all(starts)).toEqual([0, 2, undefined, 1]);

      const { consumer, next } = await join(cluster, unique('g'), name);
      consumer.seek((await next()).partitions[0].partition, 9);
      expect(await next()).toMatchObject({ kind: 'out-of-range', offset: 9, startOffset: 0, endOffset: 2 });
    });

    it('does not let one long partition starve another', async () => {
      const cluster = await open();
      const name = await newTopic(cluster, { partitions: 2 });
      await cluster.write(
        Array.from({ length: 8 }, () => record(name, 'x'.repeat(1_040_000), { partition: 0 })),
      );
      await cluster.write([record(name, 'y'.repeat(100_000), { partition: 1 })]);
      const firsts = await (await join(cluster, unique('g'), name)).values(4);
      expect(firsts.map((value) => value[0])).toContain('y');
    });

    it('has its offsets moved or deleted only while it is away, and hears that they were', async () => {
      const cluster = await open();
      const [topic, group] = [await newTopic(cluster), unique('g')];
      const offsets = [{ topic, partition: 0, offset: 0 }];
      await cluster.setGroupOffsets(group, offsets);
      const member = await join(cluster, group, topic);
      expect((await member.next()).partitions[0]).toMatchObject({ committed: 0, wasReset: true });
      await expect(cluster.setGroupOffsets(group, offsets)).rejects.toMatchObject({ kind: 'conflict' });
      await expect(cluster.deleteGroupOffsets(group, offsets)).rejects.toMatchObject({ kind: 'conflict' });
      await member.session.close();
      expect(await cluster.groupOffsets(group)).toEqual(offsets);
      await cluster.deleteGroupOffsets(group, offsets);
      await cluster.deleteGroupOffsets(unique('never-was'), offsets);
      expect(await cluster.groupOffsets(group)).toEqual([]);
    });
  });
}
