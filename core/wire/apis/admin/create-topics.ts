import { BrokerError } from '../../../broker/errors.js';
import { MAX_PARTITIONS } from '../../../broker/topic-rules.js';
import { defineApi } from '../../api.js';
import { checkTopicName } from '../../client-topics.js';
import {
  array,
  boolean,
  type Decoded,
  int8,
  int16,
  int32,
  string,
  uuid,
  ZERO_UUID,
} from '../../codec/index.js';
import { answerEach, outcome } from './answer-each.js';
import { topicEntries } from './config-entries.js';
import { checkedConfig, checkPartitionCount, checkReplicas } from './topic-checks.js';

const BROKER_DECIDES = -1;

const newTopic = {
  name: string,
  numPartitions: int32,
  replicationFactor: int16,
  assignments: array({ partitionIndex: int32, brokerIds: array(int32) }),
  configs: array({ name: string, value: string.nullable() }),
};

export const createTopics = defineApi({
  key: 19,
  name: 'CreateTopics',
  versions: [2, 7],
  flexibleFrom: 5,
  request: { topics: array(newTopic), timeoutMs: int32, validateOnly: boolean },
  response: {
    throttleTimeMs: int32.default(0),
    topics: array({
      name: string,
      topicId: uuid.since(7).default(ZERO_UUID),
      ...outcome,
      partitions: int32.since(5).default(-1),
      replicas: int16.since(5).default(-1),
      settings: array({
        name: string,
        value: string.nullable(),
        readOnly: boolean,
        source: int8,
        isSensitive: boolean.default(false),
      })
        .since(5)
        .default([]),
    }),
  },
  async handle({ topics, validateOnly }, context) {
    const { broker } = context;
    let partitionsLeft = MAX_PARTITIONS;
    const create = async (wanted: Decoded<typeof newTopic>) => {
      const { name } = wanted;
      checkTopicName(name, 'write');
      if (broker.topics.find(name))
        throw new BrokerError('TOPIC_ALREADY_EXISTS', `Topic "${name}" already exists.`);
      const partitions = partitionCount(wanted) ?? broker.settings['num.partitions'];
      checkPartitionCount(name, partitions, 1);
      const config = checkedConfig(wanted.configs);
      if (partitions > partitionsLeft) {
        throw new BrokerError(
          'POLICY_VIOLATION',
          `One request may make ${MAX_PARTITIONS} partitions in all.`,
        );
      }
      partitionsLeft -= partitions;
      const topic = validateOnly ? undefined : await broker.createTopic(name, { partitions, config });
      return { topicId: topic?.id, partitions, replicas: 1, settings: topicEntries(broker)(config) };
    };
    return { topics: await answerEach(topics, ({ name }) => name, context, create) };
  },
});

/** Undefined leaves it to the broker. Throws unless every partition is to have its one replica here. */
function partitionCount({
  numPartitions,
  replicationFactor,
  assignments,
}: Decoded<typeof newTopic>): number | undefined {
  if (assignments.length === 0) {
    if (replicationFactor === 1 || replicationFactor === BROKER_DECIDES) {
      return numPartitions === BROKER_DECIDES ? undefined : numPartitions;
    }
    const message = `The replication factor must be 1, not ${replicationFactor}: the embedded broker is one node.`;
    throw new BrokerError('INVALID_REPLICATION_FACTOR', message);
  }
  if (numPartitions !== BROKER_DECIDES || replicationFactor !== BROKER_DECIDES) {
    const message = 'Give either a replica assignment, or a partition count and a replication factor.';
    throw new BrokerError('INVALID_REQUEST', message);
  }
  checkReplicas(assignments);
  const numbers = assignments.map(({ partitionIndex }) => partitionIndex).sort((a, b) => a - b);
  if (numbers.every((number, at) => number === at)) return numbers.length;
  throw new BrokerError(
    'INVALID_REPLICA_ASSIGNMENT',
    'Partitions must be numbered from 0, with no gap or repeat.',
  );
}
