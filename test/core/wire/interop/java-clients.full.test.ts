import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { kafkaClasspath, runJava } from '../../../servers/kafka.ts';
import { openKafkaPort } from '../../../support/kafka-port.ts';
import { readAll } from '../../../support/log.ts';
import { until } from '../../../support/until.ts';
import { CODECS } from './kafkajs.ts';
import { keyedRecords, sinkMember, storedCodecs, writeAsWorker } from './records.ts';

async function scene(address, ...args) {
  const { code, stdout, stderr } = await runJava(path.join(import.meta.dirname, 'Clients.java'), [
    address,
    ...args,
  ]);
  expect(code, stderr).toBe(0);
  return stdout.trimEnd().split('\n');
}

const keysByPartition = (topic) =>
  Promise.all(topic.logs().map(async ([, log]) => (await readAll(log)).map(([, key]) => key)));

describe.skipIf(!kafkaClasspath)("Kafka's Java client", () => {
  it('reads and writes every codec in groups, and puts each key where our producer does', async () => {
    const { address, broker, cluster } = await openKafkaPort({ 'num.partitions': '7' });
    const records = keyedRecords(200);
    for (const codec of CODECS) {
      await broker.createTopic(codec, { config: codec === 'none' ? {} : { 'compression.type': codec } });
      await broker.createTopic(`copy-${codec}`, {});
      await writeAsWorker(cluster, codec, records);
    }
    const expected = CODECS.flatMap((codec) => records.map(({ key, value }) => `${codec}\t${key}\t${value}`));
    expect((await scene(address, 'codecs', ...CODECS)).sort()).toEqual(expected.sort());

    for (const codec of CODECS) {
      const [ours, theirs] = [codec, `copy-${codec}`].map((name) => broker.topics.get(name));
      expect([await storedCodecs(ours), await storedCodecs(theirs)]).toEqual([[codec], [codec]]);
      expect(await keysByPartition(theirs)).toEqual(await keysByPartition(ours));
      const committed = await cluster.groupOffsets(theirs.name);
      expect(committed.reduce((sum, { offset }) => sum + offset, 0)).toBe(200);
    }
  });

  it('moves only what it must in a cooperative group, and restarts a static leader with no rebalance', async () => {
    const { address, broker } = await openKafkaPort();
    await broker.createTopic('t', { partitions: 4 });
    expect(await scene(address, 'rebalances')).toEqual([
      'second: [+2]',
      'first: [+4, -2, +2]',
      'same partitions: true',
      'same generation: true',
      'other: [+2]',
    ]);
  });

  it('leads a group that a sink joins, and hands the sink everything when it leaves', async () => {
    const { address, broker, cluster, produce } = await openKafkaPort();
    await broker.createTopic('t', { partitions: 4 });
    const guest = scene(address, 'guest', '2');
    await until('Java to lead', () => broker.groups.describe('shared')?.state === 'Stable');
    const sink = await sinkMember(cluster, 'shared', 't');
    await until('the sink to get half', () => sink.partitions.size === 2);
    for (const partition of [0, 1, 2, 3]) await produce('t', partition, 'record');
    expect(await guest).toEqual(['[+4, -2]']);
    await until('the sink to get all', () => sink.partitions.size === 4);
    await writeAsWorker(cluster, 't', [{ key: 'last', value: '' }]);
    await until('the last record', () => sink.read.some(({ key }) => key === 'last'));
    expect(sink.read).toHaveLength(3);
  });
});
