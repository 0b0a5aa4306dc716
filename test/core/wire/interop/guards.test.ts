import { describe, expect, it } from 'vitest';
import { ERROR_CODES } from '../../../../core/broker/errors.ts';
import { encodeAssignment, encodeSubscription } from '../../../../core/cluster/consumer-protocol.ts';
import { systemError } from '../../../support/faulty-disk.ts';
import { openKafkaPort } from '../../../support/kafka-port.ts';
import { until } from '../../../support/until.ts';
import { rawClient } from './raw-client.ts';
import { sinkMember } from './records.ts';

async function open(config = {}) {
  const port = await openKafkaPort(config);
  const topic = await port.broker.createTopic('t', { partitions: 2 });
  return { ...port, topic, call: await rawClient(port.port) };
}

const joining = (metadata) => ({
  groupId: 'g',
  groupInstanceId: 'outsider',
  sessionTimeoutMs: 30_000,
  rebalanceTimeoutMs: 300_000,
  protocolType: 'consumer',
  protocols: [{ name: 'cooperative-sticky', metadata }],
});

describe('the admin calls', () => {
  it.each([
    ['__consumer_offsets', 'INVALID_TOPIC_EXCEPTION'],
    ['__connect_offsets', 'INVALID_TOPIC_EXCEPTION'],
    ['__connect_configs', 'TOPIC_AUTHORIZATION_FAILED'],
  ])('cannot change %s', async (name, code) => {
    const { call, broker } = await open();
    const { entry } = await broker.topicToWrite(name);
    const resources = [
      { resourceType: 2, resourceName: name, configs: [{ name: 'cleanup.policy', value: 'delete' }] },
    ];
    const answers = [
      (await call('CreateTopics', { topics: [{ name, numPartitions: 1, replicationFactor: 1 }] })).topics,
      (await call('CreatePartitions', { topics: [{ name, count: 2 }] })).results,
      (await call('AlterConfigs', { resources })).responses,
      (await call('IncrementalAlterConfigs', { resources })).responses,
      (await call('DeleteRecords', { topics: [{ name, partitions: [{ offset: -1 }] }] })).topics[0]
        .partitions,
      (await call('DeleteTopics', { topics: [{ name }] })).responses,
    ];
    expect(answers.flat().map(({ errorCode }) => errorCode)).toEqual(Array(6).fill(ERROR_CODES[code]));
    await call('DeleteTopics', { topics: [{ topicId: entry.id }] });
    expect(broker.topics.get(name).entry).toEqual(entry);
  });

  it("show nothing of the connectors' configs", async () => {
    const { call, broker } = await open();
    await broker.createTopic('__connect_configs', {});
    const { results } = await call('DescribeConfigs', {
      resources: [{ resourceType: 2, resourceName: '__connect_configs' }],
    });
    expect(results).toMatchObject([{ errorCode: ERROR_CODES.TOPIC_AUTHORIZATION_FAILED, configs: [] }]);
    const names = (await call('DescribeLogDirs', { topics: null })).results[0].topics.map(({ name }) => name);
    expect(names).toContain('t');
    expect(names).not.toContain('__connect_configs');
  });

  it("describe the broker's settings as read-only, and refuse to change them", async () => {
    const { call } = await open({ 'num.partitions': '4' });
    const broker = { resourceType: 4, resourceName: '1' };
    const { results } = await call('DescribeConfigs', {
      resources: [{ ...broker, configurationKeys: ['num.partitions'] }],
    });
    expect(results[0].configs).toMatchObject([{ value: '4', readOnly: true, source: 4 }]);
    const { responses } = await call('IncrementalAlterConfigs', {
      resources: [{ ...broker, configs: [{ name: 'num.partitions', value: '2' }] }],
    });
    expect(responses).toMatchObject([
      { errorCode: ERROR_CODES.INVALID_REQUEST, errorMessage: expect.stringContaining('worker config') },
    ]);
  });

  it('warn that order by key breaks where partitions are added', async () => {
    const { call, messages, topic } = await open();
    await call('CreatePartitions', { topics: [{ name: 't', count: 3 }] });
    expect(topic.partitions).toHaveLength(3);
    expect(messages).toEqual([expect.stringMatching(/"t" grew from 2 to 3 .* order by key breaks/)]);
  });

  it('delete records up to an offset, and a topic by its id', async () => {
    const { call, produce, topic, broker } = await open();
    await produce('t', 0, 'a', 'b', 'c');
    const { topics } = await call('DeleteRecords', { topics: [{ name: 't', partitions: [{ offset: 2 }] }] });
    expect([topics[0].partitions[0].lowWatermark, topic.log(0).startOffset]).toEqual([2, 2]);
    const { responses } = await call('DeleteTopics', { topics: [{ topicId: topic.id }] });
    expect([responses[0].name, broker.topics.find('t')]).toEqual(['t', undefined]);
  });

  it('make a bounded number of partitions in one request', async () => {
    const { call } = await open();
    const topics = ['a', 'b'].map((name) => ({ name, numPartitions: 6000, replicationFactor: 1 }));
    const answers = (await call('CreateTopics', { topics, validateOnly: true })).topics;
    expect(answers.map(({ errorCode }) => errorCode)).toEqual([0, ERROR_CODES.POLICY_VIOLATION]);
  });
});

describe('the group calls', () => {
  it('do not acknowledge a commit that the disk refused, and tell the client to try again', async () => {
    const { call, disk, cluster } = await open();
    const topics = [{ name: 't', partitions: [{ committedOffset: 1 }] }];
    const commit = async () =>
      (await call('OffsetCommit', { groupId: 'g', generationId: -1, topics })).topics[0].partitions[0]
        .errorCode;
    let full = true;
    disk.intercept = (operation, _, proceed) =>
      full && operation === 'write' ? Promise.reject(systemError('ENOSPC')) : proceed();
    expect([await commit(), await cluster.groupOffsets('g')]).toEqual([ERROR_CODES.NOT_COORDINATOR, []]);
    full = false;
    expect(await commit()).toBe(0);
  });

  it('do not hold up a port that closes during a rebalance', async () => {
    const { call, broker, close } = await open({ 'group.initial.rebalance.delay.ms': '300000' });
    const joined = call('JoinGroup', joining(encodeSubscription(['t'], []))).catch(() => 'hung up');
    await until('the join', () => broker.groups.describe('g'));
    await close();
    expect(await joined).toBe('hung up');
  });
});

describe('a sink whose group has an outside member', () => {
  it('keeps its partitions when that subscription is malformed', async () => {
    const { call, cluster, produce } = await open();
    const sink = await sinkMember(cluster, 'g', 't');
    await until('the sink to lead', () => sink.partitions.size === 2);
    const { memberId, generationId } = await call('JoinGroup', joining(Buffer.from('0001ffffff', 'hex')));
    const { assignment } = await call('SyncGroup', { groupId: 'g', memberId, generationId }, 4);
    expect(assignment).toEqual(encodeAssignment([]));
    await produce('t', 1, 'after');
    await until('the record', () => sink.read.length === 1);
  });

  it('reads only what it subscribes to, whatever that member assigns it', async () => {
    const { call, cluster, broker, produce } = await open();
    await broker.createTopic('__connect_configs', {});
    await produce('__connect_configs', 0, { key: 'k', value: 'password' });
    await produce('t', 1, 'wanted');
    const request = joining(encodeSubscription(['t'], []));
    const { memberId } = await call('JoinGroup', request);
    const sink = await sinkMember(cluster, 'g', 't');
    const { generationId, members } = await call('JoinGroup', { ...request, memberId });
    const assignment = encodeAssignment([
      { topic: '__connect_configs', partition: 0 },
      { topic: 't', partition: 9 },
      { topic: 't', partition: 1 },
    ]);
    const assignments = members.map((member) => ({ memberId: member.memberId, assignment }));
    await call('SyncGroup', { groupId: 'g', memberId, generationId, assignments }, 4);
    await until('a record', () => sink.read.length > 0);
    expect([[...sink.partitions], sink.read.map(({ value }) => value)]).toEqual([[1], ['wanted']]);
  });
});
