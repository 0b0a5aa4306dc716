import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { kafkaClasspath, runKafkaTool } from '../../../servers/kafka.ts';
import { openKafkaPort } from '../../../support/kafka-port.ts';
import { readAll } from '../../../support/log.ts';
import { until } from '../../../support/until.ts';
import { CODECS, kafkajsOn } from './kafkajs.ts';
import { keyedRecords, sinkMember, writeAsWorker } from './records.ts';

const COMPLAINT = /error(?!":null)|exception|warn|mismatch|invalid|out of order|non-consecutive|corrupt/i;

async function open(config = {}) {
  const port = await openKafkaPort(config);
  const attempt = async (tool, line) => {
    const { code, stdout, stderr } = await runKafkaTool(tool, [
      '--bootstrap-server',
      port.address,
      ...line.split(' '),
    ]);
    return { code, output: (stdout + stderr).replace(/[ \t]+/g, ' ') };
  };
  const run = async (tool, line) => {
    const { code, output } = await attempt(tool, line);
    expect(output).not.toMatch(COMPLAINT);
    expect(code, output).toBe(0);
    return output;
  };
  return { ...port, attempt, run };
}

describe.skipIf(!kafkaClasspath)("Kafka's tools", () => {
  it('topics makes, grows, describes, lists and deletes', async () => {
    const { run, attempt, broker } = await open();
    await broker.createTopic('__connect_configs', {});
    await run('topics', '--create --topic t --partitions 2 --config retention.ms=1000');
    await run('topics', '--alter --topic t --partitions 3');
    const described = await run('topics', '--describe --topic t');
    expect(described).toContain(
      `TopicId: ${broker.topics.get('t').id} PartitionCount: 3 ReplicationFactor: 1 Configs: retention.ms=1000`,
    );
    expect(described).toContain('Partition: 2 Leader: 1 Replicas: 1 Isr: 1');
    expect((await attempt('topics', '--create --topic u --replication-factor 3')).output).toContain(
      'InvalidReplicationFactorException',
    );
    await run('topics', '--delete --topic t');
    const listed = await run('topics', '--list');
    expect(listed).toMatch(/^__consumer_offsets$/m);
    expect(listed).not.toMatch(/^(t|u|__connect_configs)$/m);
  });

  it("configs changes a topic's settings, and shows where each value comes from", async () => {
    const { run, broker } = await open({ 'log.retention.hours': '1' });
    const topic = await broker.createTopic('t', { config: { 'segment.ms': '60000' } });
    await run(
      'configs',
      '--topic t --alter --add-config retention.ms=5,cleanup.policy=[compact,delete] --delete-config segment.ms',
    );
    expect(topic.entry.config).toEqual({ 'retention.ms': '5', 'cleanup.policy': 'compact,delete' });
    expect(await run('configs', '--topic t --describe')).toContain(
      'synonyms={DYNAMIC_TOPIC_CONFIG:retention.ms=5, STATIC_BROKER_CONFIG:log.retention.ms=3600000, DEFAULT_CONFIG:log.retention.ms=604800000}',
    );
    expect(await run('configs', '--broker 1 --describe --all')).toContain(' log.retention.ms=3600000 ');
  });

  it("consumer-groups shows a sink's owner and lag, and resets its offsets once it has stopped", async () => {
    const { run, attempt, broker, cluster, produce } = await open();
    await broker.createTopic('t', {});
    await produce('t', 0, 'a', 'b', 'c');
    const sink = await sinkMember(cluster, 'connect-s', 't');
    await until('the commit', () => sink.read.length === 3);
    const reset = '--group connect-s --reset-offsets --topic t --shift-by -2 --execute';
    expect(await run('consumer-groups', '--describe --all-groups')).toMatch(
      /connect-s t 0 3 3 0 sink-task-0-\S+ embedded sink-task-0/,
    );
    expect((await attempt('consumer-groups', reset)).output).toContain('the current state is Stable');

    await sink.stop();
    await run('consumer-groups', reset);
    expect(await run('consumer-groups', '--describe --group connect-s')).toContain(
      'connect-s t 0 1 3 2 - - -',
    );
    const resumed = await sinkMember(cluster, 'connect-s', 't');
    await until('the replay', () => resumed.read.length > 0);
    expect(resumed.read.map(({ value }) => value)).toEqual(['b', 'c']);
    await resumed.stop();
    await run('consumer-groups', '--delete --group connect-s');
    expect(broker.groups.list()).toEqual([]);
  });

  it('producer-perf writes, the console consumer reads, and log-dirs gives the size on disk', async () => {
    const { run, broker, address, dataDir } = await open();
    const topic = await broker.createTopic('t', {});
    const load = `--topic t --num-records 20000 --record-size 100 --throughput -1 --producer-props bootstrap.servers=${address}`;
    expect((await runKafkaTool('producer-perf', load.split(' '))).stdout).toContain('20000 records sent');
    expect(topic.log(0).highWatermark).toBe(20_000);
    const printed = await run('console-consumer', '--topic t --from-beginning --max-messages 3');
    const firstValues = (await readAll(topic.log(0))).slice(0, 3).map(([, , value]) => value);
    expect(printed).toContain(firstValues.join('\n'));

    const { brokers } = JSON.parse(
      (await run('log-dirs', '--describe --topic-list t')).trim().split('\n').at(-1),
    );
    const { size } = fs.statSync(path.join(dataDir, 't-0', `${'0'.repeat(20)}.log`));
    expect(brokers).toMatchObject([
      { broker: 1, logDirs: [{ logDir: dataDir, partitions: [{ partition: 't-0', size }] }] },
    ]);
  });

  it('dump-log reads rolled, compacted and active segments and their indexes with no complaint', async () => {
    const { broker, cluster, address, dataDir, close } = await open();
    const small = { 'segment.bytes': '20000', 'index.interval.bytes': '200' };
    await broker.createTopic('rolled', { config: small });
    const compacted = await broker.createTopic('compacted', {
      config: { ...small, 'cleanup.policy': 'compact' },
    });
    const producer = await kafkajsOn(address).producer();
    for (let round = 0; round < 40; round++) {
      for (const topic of ['rolled', 'compacted']) {
        const messages = [...keyedRecords(3), ...keyedRecords(2, 10 + 2 * round)];
        if (round % 2 === 0) await writeAsWorker(cluster, topic, messages);
        else await producer.send({ topic, messages, compression: round % CODECS.length });
      }
    }
    await broker.housekeeping.compact();
    const left = await readAll(compacted.log(0));
    expect(left.length).toBeLessThan(120);
    await producer.disconnect();
    await close();

    const dump = async (topic, extension, ...flags) => {
      const dir = path.join(dataDir, `${topic}-0`);
      const files = fs
        .readdirSync(dir)
        .filter((name) => extension.test(name))
        .sort();
      expect(files.length).toBeGreaterThan(1);
      const { code, stdout, stderr } = await runKafkaTool('dump-log', [
        '--files',
        files.map((name) => path.join(dir, name)).join(),
        ...flags,
      ]);
      // The tool lists every gap between offsets, and compaction leaves gaps by design.
      const gaps = /^(Non-consecutive offsets in .*compacted-0.*| +\d+ is followed by \d+)\n/gm;
      expect([code, stderr.replace(gaps, '')]).toEqual([0, '']);
      expect(stdout.replaceAll('isvalid: true', '')).not.toMatch(
        new RegExp(`${COMPLAINT.source}|isvalid`, 'i'),
      );
      return stdout;
    };
    const offsetsIn = (output) =>
      [...output.matchAll(/^\| offset: (\d+)/gm)].map(([, offset]) => Number(offset));
    const indexes = /\.(time)?index$/;
    expect(offsetsIn(await dump('rolled', /\.log$/, '--deep-iteration'))).toEqual([...Array(200).keys()]);
    expect(offsetsIn(await dump('compacted', /\.log$/, '--deep-iteration'))).toEqual(
      left.map(([offset]) => offset),
    );
    for (const topic of ['rolled', 'compacted']) {
      expect(await dump(topic, indexes)).toMatch(
        /^offset: \d+ position: [1-9][^]*^timestamp: \d+ offset: \d+/m,
      );
      expect(await dump(topic, indexes, '--index-sanity-check')).toContain('passed sanity check');
    }
  });
});
