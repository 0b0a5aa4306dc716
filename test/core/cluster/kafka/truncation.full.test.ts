import fs from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { gapError } from '../../../../worker/runtime/tasks/resume-offset.ts';
import { kafkaClasspath, startKafkaCluster } from '../../../servers/kafka.ts';
import { join, newTopic, record } from '../contract.suite.ts';
import { openCluster } from './open.ts';

it.skipIf(!kafkaClasspath)(
  'tells a sink when Kafka has given the offsets that it read to other records, and only then',
  { timeout: 240_000 },
  async () => {
    const kafka = await startKafkaCluster({ brokers: 1, config: { 'unclean.leader.election.enable': true } });
    onTestFinished(() => kafka.stop());
    const open = () => openCluster(kafka.address, { 'default.api.timeout.ms': '60000' });
    let cluster = await open();
    const name = await newTopic(cluster);
    const write = (...values) => cluster.write(values.map((value) => record(name, value)));
    const segment = `${kafka.dataDirOf(1)}/${name}-0/${'0'.repeat(20)}.log`;
    await write('kept');
    const keptBytes = fs.statSync(segment).size;
    await write('lost', 'lost');
    for (const [group, offset] of Object.entries({ behind: 1, ahead: 3 })) {
      const { consumer, next, values, session } = await join(cluster, group, name);
      const [{ partition }] = (await next()).partitions;
      consumer.seek(partition, 0);
      await values(3);
      await consumer.commit(new Map([[partition, offset]]));
      await session.close();
    }

    await kafka.kill(1);
    fs.truncateSync(segment, keptBytes);
    await kafka.restart(1);
    // The old writer would be refused, since the broker has lost its sequence too.
    cluster = await open();
    await write('a', 'b', 'c');

    expect(await (await join(cluster, 'behind', name)).values(3)).toEqual(['a', 'b', 'c']);
    const ahead = await join(cluster, 'ahead', name);
    const [{ partition, committed }] = (await ahead.next()).partitions;
    ahead.consumer.seek(partition, committed);
    const event = await ahead.next();
    expect(event).toMatchObject({ kind: 'out-of-range', offset: 3, endOffset: 1 });
    expect(gapError('s', event, undefined).message).toMatch(/from offset 1 on.*move it to offset 1 /);

    await ahead.session.close();
    await cluster.setGroupOffsets('ahead', [{ topic: name, partition: 0, offset: 1 }]);
    expect(await (await join(cluster, 'ahead', name)).values(3)).toEqual(['a', 'b', 'c']);
  },
);
