import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, it, onTestFinished } from 'vitest';
import { missing, onPath } from '../../../servers/programs.ts';
import { openKafkaPort } from '../../../support/kafka-port.ts';
import { until } from '../../../support/until.ts';
import { CODECS } from './kafkajs.ts';
import { keyedRecords, lineOf, sinkMember, sortedLines, storedCodecs, writeAsWorker } from './records.ts';

const settings = (...pairs) => pairs.flatMap((pair) => ['-X', pair]);
const CONSUMER = [
  '-u',
  '-q',
  '-f',
  '%k:%s\\n',
  ...settings('auto.offset.reset=earliest', 'heartbeat.interval.ms=100', 'fetch.wait.max.ms=50'),
];

async function open(partitions) {
  const port = await openKafkaPort();
  const topic = await port.broker.createTopic('t', { partitions });
  const kcat = (args, input = '') => {
    // An empty config file, so that the user's own is not read.
    const child = spawn('kcat', ['-F', '/dev/null', '-b', port.address, ...args]);
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'])
      child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
    child.stdin.end(input);
    const ended = once(child, 'close').then(([code]) => ({ code, ...output }));
    const stop = (signal) => (child.kill(signal), ended);
    onTestFinished(() => stop('SIGKILL').then(() => {}));
    return { ended, stop, lines: () => output.stdout.split('\n').slice(0, -1) };
  };
  const member = (...pairs) => kcat([...CONSUMER, ...settings(...pairs), '-G', 'g', 't']);
  const stableWith = (count) =>
    until(`${count} members`, () => {
      const group = port.broker.groups.describe('g');
      return group?.state === 'Stable' && group.members.length === count && group.members;
    });
  return { ...port, topic, kcat, member, stableWith };
}

describe.skipIf(missing('kcat', onPath('kcat')))('kcat', () => {
  it.each(CODECS)('produces in %s, and reads that back in a group, which commits', async (codec) => {
    const { kcat, member, topic, cluster } = await open(3);
    const lines = keyedRecords(200).map(lineOf);
    const produced = await kcat(['-P', '-t', 't', '-K', ':', '-z', codec], lines.join('\n') + '\n').ended;
    expect(produced).toMatchObject({ code: 0 });
    expect(await storedCodecs(topic)).toEqual([codec]);

    const reader = member();
    await until('every record', () => reader.lines().length >= 200);
    await reader.stop('SIGTERM');
    expect(reader.lines().sort()).toEqual(lines.sort());
    expect((await cluster.groupOffsets('g')).map(({ offset }) => offset)).toEqual(
      topic.logs().map(([, log]) => log.highWatermark),
    );
  });

  it.each(CODECS.slice(1))('reads what our producer wrote in %s', async (codec) => {
    const { member, broker, cluster, topic } = await open(1);
    await broker.topics.alter('t', { config: { 'compression.type': codec } });
    await writeAsWorker(cluster, 't', keyedRecords(200));
    const reader = member();
    await until('every record', () => reader.lines().length >= 200);
    expect([reader.lines(), await storedCodecs(topic)]).toEqual([keyedRecords(200).map(lineOf), [codec]]);
  });

  it('as a static member takes over from its namesake, which is fenced, with the same partitions', async () => {
    const { member, stableWith } = await open(4);
    member('group.instance.id=a');
    await stableWith(1);
    const former = member('group.instance.id=b');
    const [a, b] = await stableWith(2);
    member('group.instance.id=b');
    expect((await former.ended).stderr).toMatch(/fenced/i);
    const after = await stableWith(2);
    expect(after).toEqual([a, { ...b, memberId: expect.not.stringContaining(b.memberId) }]);
  });

  it("shares a sink's group, cooperatively, and between them they read each record once", async () => {
    const { member, cluster, stableWith } = await open(4);
    const sink = await sinkMember(cluster, 'g', 't');
    await until('the sink to hold all', () => sink.partitions.size === 4);
    const outsider = member('partition.assignment.strategy=cooperative-sticky');
    await until('the sink to give up half', () => sink.partitions.size === 2);
    await stableWith(2);
    await writeAsWorker(cluster, 't', keyedRecords(100));
    const all = () => [...outsider.lines(), ...sink.read.map(lineOf)];
    await until('every record', () => all().length >= 100);
    await outsider.stop('SIGTERM');
    await until('the sink to take them back', () => sink.partitions.size === 4);
    await writeAsWorker(cluster, 't', keyedRecords(100, 100));
    await until('the rest', () => all().length >= 200);
    expect(all().sort()).toEqual(sortedLines(keyedRecords(200)));
  });
});
