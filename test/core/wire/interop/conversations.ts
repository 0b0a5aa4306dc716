import { encodeSubscription } from '../../../../core/cluster/consumer-protocol.ts';

/**
 * Requests whose answers should be the same from any single Kafka broker. `ask` sends one in the version under
 * test and records the answer. Names end in `id`, so that conversations can share a broker.
 */

const protocols = [{ name: 'range', metadata: encodeSubscription(['read'], []) }];

export async function groupConversation(ask, id) {
  const groupId = `group-${id}`;
  const joining = {
    groupId,
    sessionTimeoutMs: 30_000,
    rebalanceTimeoutMs: 30_000,
    protocolType: 'consumer',
    protocols,
  };
  const offsets = (name, ...partitions) => ({
    name,
    partitions: partitions.map(([partitionIndex, committedOffset, committedMetadata]) => ({
      partitionIndex,
      committedOffset,
      committedMetadata,
    })),
  });
  const fetch = (topics) => ask('OffsetFetch', { groupId, topics, groups: [{ groupId, topics }] });
  const first = [{ partitionIndex: 0 }];

  await ask('FindCoordinator', { key: groupId, coordinatorKeys: [groupId] });
  await ask('DescribeGroups', { groups: [groupId] });
  await ask('DeleteGroups', { groupsNames: [groupId] });
  await ask('OffsetDelete', { groupId, topics: [{ name: 'read', partitions: first }] });
  await ask('JoinGroup', { ...joining, groupId: '' });
  await ask('JoinGroup', { ...joining, sessionTimeoutMs: 1 });
  await ask('JoinGroup', { ...joining, memberId: 'stranger' });

  let joined = await ask('JoinGroup', joining);
  if (joined.errorCode !== 0) joined = await ask('JoinGroup', { ...joining, memberId: joined.memberId });
  const { memberId, generationId } = joined;
  const member = { groupId, memberId, generationId };
  const topics = [
    offsets('read', [0, 7, 'note'], [1, 8, 'x'.repeat(4097)], [9, 1]),
    offsets('unread', [0, 3]),
    offsets('absent', [0, 1]),
  ];
  await ask('Heartbeat', member);
  await ask('OffsetCommit', { ...member, topics: [offsets('read', [0, 1])] });
  await ask('DescribeGroups', { groups: [groupId] });
  await ask('SyncGroup', { ...member, generationId: 9 });
  await ask('SyncGroup', { ...member, generationId: 9, protocolType: 'consumer', protocolName: 'range' });
  await ask('SyncGroup', {
    ...member,
    protocolType: 'consumer',
    protocolName: 'range',
    assignments: [{ memberId, assignment: Buffer.from('mine') }],
  });
  await ask('SyncGroup', { ...member, protocolType: 'consumer', protocolName: 'other' });
  await ask('JoinGroup', { ...joining, protocolType: 'other' });
  await ask('Heartbeat', { ...member, generationId: 9 });
  await ask('Heartbeat', { ...member, memberId: 'stranger' });
  await ask('OffsetCommit', { ...member, topics });
  await ask('OffsetCommit', { groupId, generationId: -1, topics: [offsets('read', [0, 1])] });
  await fetch([
    { name: 'read', partitionIndexes: [0, 1] },
    { name: 'absent', partitionIndexes: [0] },
  ]);
  await fetch(null);
  await ask('DescribeGroups', { groups: [groupId] });
  await ask('ListGroups', { statesFilter: ['stable'], typesFilter: ['Classic'] }, ({ groups }) =>
    groups.filter((each) => each.id === groupId),
  );
  await ask('DeleteGroups', { groupsNames: [groupId] });
  await ask('OffsetDelete', {
    groupId,
    topics: ['read', 'unread', 'absent'].map((name) => ({ name, partitions: first })),
  });
  await fetch(null);
  await ask('LeaveGroup', { groupId, memberId, members: [{ memberId }, { memberId: 'stranger' }] });
  await ask('DescribeGroups', { groups: [groupId] });
  await ask('DeleteGroups', { groupsNames: [groupId] });
  await fetch(null);
}

/** For JoinGroup 5 and later, with the other APIs in versions that know static members too. */
export async function staticConversation(ask, id) {
  const instance = { groupId: `static-${id}`, groupInstanceId: 'host' };
  const join = async () => {
    const request = {
      ...instance,
      sessionTimeoutMs: 30_000,
      rebalanceTimeoutMs: 30_000,
      protocolType: 'consumer',
      protocols,
    };
    const { memberId, generationId } = await ask('JoinGroup', request);
    const member = { ...instance, memberId, generationId, protocolType: 'consumer', protocolName: 'range' };
    await ask('SyncGroup', {
      ...member,
      assignments: [{ memberId, assignment: Buffer.from(`${generationId}`) }],
    });
    return member;
  };
  const former = await join();
  await ask('Heartbeat', await join());
  await ask('Heartbeat', former);
  await ask('SyncGroup', former);
  await ask('OffsetCommit', { ...former, topics: [{ name: 'read', partitions: [{ partitionIndex: 0 }] }] });
  await ask('DescribeGroups', { groups: [instance.groupId] });
  const members = [former, { groupInstanceId: 'stranger' }, { groupInstanceId: 'host' }];
  await ask('LeaveGroup', { ...instance, members });
}

export async function topicConversation(ask, id, settled) {
  const name = `topic-${id}`;
  const timeoutMs = 30_000;
  const entries = (config) => Object.entries(config).map(([name, value]) => ({ name, value }));
  const shown = (configs) =>
    configs.filter((each) => ['retention.bytes', 'cleanup.policy'].includes(each.name));
  const create = (rest, validateOnly = false, copies = 1) =>
    ask(
      'CreateTopics',
      {
        timeoutMs,
        validateOnly,
        topics: Array(copies).fill({ name, numPartitions: 2, replicationFactor: 1, ...rest }),
      },
      ({ topics }) => topics.map((topic) => ({ ...topic, settings: shown(topic.settings ?? []) })),
    );
  const assigned = (...pairs) => ({
    numPartitions: -1,
    replicationFactor: -1,
    assignments: pairs.map(([partitionIndex, ...brokerIds]) => ({ partitionIndex, brokerIds })),
  });
  for (const rest of [
    { replicationFactor: 2 },
    { replicationFactor: 0 },
    { numPartitions: 0 },
    { name: 'no/slash' },
    { configs: entries({ 'retention.mss': '1' }) },
    { configs: entries({ 'retention.ms': 'soon' }) },
    { configs: entries({ 'retention.ms': null }) },
    assigned([0, 2]),
    assigned([1, 1]),
    { ...assigned([0, 1]), numPartitions: 1 },
  ]) {
    await create(rest);
  }
  await create({}, false, 2);
  await create(assigned([1, 1], [0, 1]), true);
  await create({ numPartitions: -1, replicationFactor: -1 }, true);
  await create({ configs: entries({ 'retention.bytes': '5000000' }) });
  await create({}, true);

  const grow = (count, rest = {}, validateOnly = false) =>
    ask('CreatePartitions', { timeoutMs, validateOnly, topics: [{ name, count, ...rest }] });
  await grow(1);
  await grow(2);
  await grow(3, { name: 'absent' });
  await grow(3, { assignments: [{ brokerIds: [2] }] });
  await grow(4, { assignments: [{ brokerIds: [1] }] });
  await grow(9, {}, true);
  await grow(3);

  const resource = { resourceType: 2, resourceName: name };
  const describe = async () => {
    await settled();
    const resources = [
      { ...resource, configurationKeys: ['retention.bytes', 'cleanup.policy'] },
      { ...resource, resourceName: 'absent' },
    ];
    await ask('DescribeConfigs', { resources, includeSynonyms: true });
  };
  const edit = (configOperation, key, value, validateOnly = false) =>
    ask('IncrementalAlterConfigs', {
      validateOnly,
      resources: [{ ...resource, configs: [{ name: key, configOperation, value }] }],
    });
  const cut = (partitionIndex, offset) =>
    ask('DeleteRecords', { timeoutMs, topics: [{ name, partitions: [{ partitionIndex, offset }] }] });
  await describe();
  for (const [partition, offset] of [
    [0, -1],
    [0, 5],
    [0, -2],
    [7, 0],
  ])
    await cut(partition, offset);
  await edit(0, 'retention.bytes', '1', true);
  await edit(0, 'retention.bytes', 'many');
  await edit(2, 'retention.bytes', '1');
  await edit(2, 'cleanup.policy', 'compact');
  await describe();
  await edit(3, 'cleanup.policy', 'delete');
  await edit(1, 'retention.bytes', null);
  await describe();
  await cut(0, -1);
  await ask('AlterConfigs', {
    resources: [{ ...resource, configs: entries({ 'retention.bytes': '7000000' }) }],
  });
  await describe();

  await ask('DescribeLogDirs', { topics: [{ topic: name, partitions: [1, 7] }] });
  await ask('DescribeCluster', {});
  await ask('DescribeCluster', { endpointType: 2 }, ({ errorCode }) => errorCode);
  await ask('DeleteTopics', {
    timeoutMs,
    topicNames: [name, 'absent'],
    topics: [{ name }, { name: 'absent' }],
  });
}
