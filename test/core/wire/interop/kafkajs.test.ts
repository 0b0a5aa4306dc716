import { describe, expect, it, onTestFinished } from 'vitest';
import { startKafkaServer } from '../../../../core/wire/server.ts';
import { openBroker } from '../../../support/broker.ts';
import { openKafkaPort } from '../../../support/kafka-port.ts';
import { until } from '../../../support/until.ts';
import { CODECS, kafkajsOn } from './kafkajs.ts';
import { keyedRecords, sinkMember, sortedLines, storedCodecs, writeAsWorker } from './records.ts';

async function open(partitions = 3) {
  const port = await openKafkaPort();
  const topic = await port.broker.createTopic('t', { partitions });
  return { ...port, topic, client: kafkajsOn(port.address) };
}

describe('kafkajs', () => {
  it.each(CODECS)('produces in %s, and a group of its own and a sink read the same', async (codec) => {
    const { client, topic, cluster } = await open();
    const messages = keyedRecords(200);
    await (await client.producer()).send({ topic: 't', compression: CODECS.indexOf(codec), messages });
    for (const member of [await client.member('g', 't'), await sinkMember(cluster, 'sink', 't')]) {
      await until('every record', () => member.read.length >= messages.length);
      expect(sortedLines(member.read)).toEqual(sortedLines(messages));
    }
    expect(await storedCodecs(topic)).toEqual([codec]);
  });

  it('puts each key in the partition that our producer does', async () => {
    const { client, cluster } = await open(7);
    const messages = keyedRecords(300);
    await (await client.producer()).send({ topic: 't', messages });
    await writeAsWorker(cluster, 't', messages);
    const { read } = await client.member('g', 't');
    await until('both copies', () => read.length === 600);
    expect(new Set(read.map(({ key, partition }) => `${key} ${partition}`)).size).toBe(300);
    expect(new Set(read.map(({ partition }) => partition)).size).toBe(7);
  });

  it('shares partitions as members come and go, and reads each record once', async () => {
    const { client, cluster } = await open(4);
    const members = [await client.member('g', 't', 'first')];
    const all = () => members.flatMap(({ read }) => read);
    const feed = async (round) => {
      await writeAsWorker(cluster, 't', keyedRecords(100, 100 * round));
      await until('the commits', async () => {
        const committed = (await cluster.groupOffsets('g')).reduce((sum, { offset }) => sum + offset, 0);
        return committed === 100 * (round + 1);
      });
    };
    await feed(0);
    members.push(await client.member('g', 't', 'second'));
    await until('an even split', () => members.every(({ partitions }) => partitions.length === 2));
    await feed(1);
    const { groups } = await (await client.admin()).describeGroups(['g', 'absent']);
    expect(groups).toMatchObject([
      {
        groupId: 'g',
        state: 'Stable',
        protocol: 'RoundRobinAssigner',
        members: [{ clientId: 'first', clientHost: '/127.0.0.1' }, { clientId: 'second' }],
      },
      { groupId: 'absent', state: 'Dead' },
    ]);
    await members[0].consumer.disconnect();
    await feed(2);
    expect(members[1].partitions).toHaveLength(4);
    expect(sortedLines(all())).toEqual(sortedLines(keyedRecords(300)));
  });

  it('finds its offset and metadata after a restart, and is refused metadata that is too long', async () => {
    const { client, close, dataDir } = await open();
    const { consumer } = await client.member('g', 't');
    // Or it would fetch from the offset below, find that past the end, and commit another.
    consumer.pause([{ topic: 't' }]);
    const commit = (offset, metadata) =>
      consumer.commitOffsets([{ topic: 't', partition: 1, offset, metadata }]);
    await commit('5000000000', 'é'.repeat(4096));
    await expect(commit('7', 'x'.repeat(4097))).rejects.toThrow(/metadata .* too large/);
    await expect(commit('9007199254740993', '')).rejects.toThrow(/range/);
    await consumer.disconnect();
    await close();

    const admin = await kafkajsOn((await openKafkaPort({}, dataDir)).address).admin();
    expect(await admin.fetchOffsets({ groupId: 'g' })).toEqual([
      { topic: 't', partitions: [{ partition: 1, offset: '5000000000', metadata: 'é'.repeat(4096) }] },
    ]);
  });

  it('joins again when the broker restarts, and goes on from its commit', async () => {
    const { client, cluster, close, dataDir, port } = await open(1);
    const { consumer, read } = await client.member('g', 't');
    await writeAsWorker(cluster, 't', keyedRecords(10));
    await until('the commit', async () => (await cluster.groupOffsets('g'))[0]?.offset === 10);
    await close();

    const again = await openBroker({ 'group.initial.rebalance.delay.ms': '0' }, dataDir);
    const server = await startKafkaServer(again.broker, { host: '127.0.0.1', port, config: {} });
    onTestFinished(() => consumer.disconnect().then(server.close));
    await until('the rejoin', () => again.broker.groups.describe('g').state === 'Stable');
    await writeAsWorker(again.cluster, 't', keyedRecords(10, 10));
    await until('the new commit', async () => (await again.cluster.groupOffsets('g'))[0].offset === 20);
    expect(read).toMatchObject(keyedRecords(20));
  });

  it("cannot delete a running sink's group, and can once the sink has stopped", async () => {
    const { client, cluster } = await open();
    await writeAsWorker(cluster, 't', keyedRecords(1));
    const [sink, admin] = [await sinkMember(cluster, 'connect-s', 't'), await client.admin()];
    await until('the record', () => sink.read.length > 0);
    await expect(admin.deleteGroups(['connect-s'])).rejects.toThrow();
    expect((await admin.listGroups()).groups).toEqual([{ groupId: 'connect-s', protocolType: 'consumer' }]);
    await sink.stop();
    await admin.deleteGroups(['connect-s']);
    expect((await admin.listGroups()).groups).toEqual([]);
  });
});
