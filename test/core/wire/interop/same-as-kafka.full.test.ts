import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { kafkaClasspath, startKafka } from '../../../servers/kafka.ts';
import { openKafkaPort } from '../../../support/kafka-port.ts';
import { until } from '../../../support/until.ts';
import { groupConversation, staticConversation, topicConversation } from './conversations.ts';
import { apiNamed, rawClient } from './raw-client.ts';

/** What differs between any two brokers, and prose. */
const PARTICULAR = new Set([
  'errorMessage',
  'port',
  'clusterId',
  'topicId',
  'logDir',
  'totalBytes',
  'usableBytes',
]);
const UUID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;

/** Lists lose their order, which the protocol leaves open, except that of synonyms. */
function comparable(value, key = '') {
  if (Buffer.isBuffer(value)) return value.toString('hex');
  if (Array.isArray(value)) {
    const items = value.map((item) => comparable(item));
    return key === 'synonyms'
      ? items
      : items.sort((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b)));
  }
  if (value === null || typeof value !== 'object') return value;
  const kept = Object.entries(value).filter(([name]) => !PARTICULAR.has(name));
  return Object.fromEntries(kept.map(([name, each]) => [name, comparable(each, name)]));
}

async function prepare(port) {
  const call = await rawClient(port);
  const create = (name) =>
    call('CreateTopics', { timeoutMs: 30_000, topics: [{ name, numPartitions: 2, replicationFactor: 1 }] });
  let marks = 0;
  /** Kafka's broker learns of changes a moment after its controller has answered, and in order. */
  const settled = async () => {
    const name = `mark-${process.hrtime.bigint()}-${marks++}`;
    await create(name);
    await until('the broker to catch up', async () => {
      const { topics } = await call(
        'ListOffsets',
        { replicaId: -1, topics: [{ name, partitions: [{ timestamp: -1 }] }] },
        1,
      );
      return topics[0].partitions[0].errorCode === 0;
    });
  };
  for (const name of ['read', 'unread']) await create(name);
  await settled();
  await until('a coordinator', async () => {
    await call('FindCoordinator', { key: 'g' }, 0);
    return (await call('DescribeGroups', { groups: ['g'] })).groups[0].errorCode === 0;
  });
  return { call, settled };
}

/** Each API in its `back`-th newest version, or its oldest. */
async function transcript(port, conversation, back) {
  const { call, settled } = await prepare(port);
  const answers = [];
  const ids = [];
  const ask = async (name, request, pick = (response) => response) => {
    const [oldest, newest] = apiNamed(name).versions;
    const version =
      conversation === staticConversation && name !== 'JoinGroup' ? newest : Math.max(oldest, newest - back);
    const response = await call(name, request, version);
    const text = JSON.stringify(comparable(pick(response))).replace(UUID, (id) => {
      if (!ids.includes(id)) ids.push(id);
      return `id${ids.indexOf(id)}`;
    });
    answers.push(`${answers.length} ${name} ${version}: ${text}`);
    return response;
  };
  await conversation(ask, back, settled);
  return answers;
}

describe.skipIf(!kafkaClasspath)('the Kafka port answers as Kafka does', () => {
  let kafka;
  beforeAll(async () => void (kafka = await startKafka({ 'auto.create.topics.enable': 'false' })));
  afterAll(() => kafka?.stop());

  describe.each([
    ['groups and offsets', groupConversation, 10],
    ['static members', staticConversation, 5],
    ['topics and their settings', topicConversation, 6],
  ])('about %s', (_, conversation, versions) => {
    it.each([...Array(versions).keys()])('%i versions before the newest', async (back) => {
      const ours = await transcript((await openKafkaPort()).port, conversation, back);
      expect(ours).toEqual(await transcript(kafka.port, conversation, back));
    });
  });
});
