import { ERROR_CODES, isRefusal } from '../../broker/errors.js';
import type { Topic } from '../../broker/topic.js';
import { isInternalTopic } from '../../broker/topic-rules.js';
import { PartitionOfflineError } from '../../log/errors.js';
import { type Context, defineApi } from '../api.js';
import { clientTopic, clientTopicById, clientTopics } from '../client-topics.js';
import {
  array,
  boolean,
  type Decoded,
  type Encodable,
  int16,
  int32,
  string,
  uuid,
  ZERO_UUID,
} from '../codec/index.js';
import { LEADER_EPOCH, NODE_ID } from '../context.js';
import { refusalOf } from '../refusal.js';

/** Kafka's value for authorized operations that were not worked out. */
const OPERATIONS_OMITTED = -(2 ** 31);
const THIS_NODE = [NODE_ID];

const wantedTopic = { topicId: uuid.since(10), name: string.nullable(10) };

const describedTopic = {
  errorCode: int16.default(0),
  name: string.nullable(12),
  topicId: uuid.since(10),
  isInternal: boolean.since(1).default(false),
  partitions: array({
    errorCode: int16.default(0),
    partitionIndex: int32,
    leaderId: int32.default(NODE_ID),
    leaderEpoch: int32.since(7).default(LEADER_EPOCH),
    replicaNodes: array(int32).default(THIS_NODE),
    isrNodes: array(int32).default(THIS_NODE),
    offlineReplicas: array(int32).since(5).default([]),
  }),
  topicAuthorizedOperations: int32.since(8).default(OPERATIONS_OMITTED),
};

type DescribedTopic = Encodable<typeof describedTopic>;

export const metadata = defineApi({
  key: 3,
  name: 'Metadata',
  versions: [0, 12],
  flexibleFrom: 9,
  request: {
    topics: array(wantedTopic).nullable(1),
    allowAutoTopicCreation: boolean.since(4).default(true),
    includeClusterAuthorizedOperations: boolean.since(8).until(10).default(false),
    includeTopicAuthorizedOperations: boolean.since(8).default(false),
  },
  response: {
    throttleTimeMs: int32.since(3).default(0),
    brokers: array({ nodeId: int32, host: string, port: int32, rack: string.since(1).nullable() }),
    clusterId: string.since(2).nullable(),
    controllerId: int32.since(1),
    topics: array(describedTopic),
    clusterAuthorizedOperations: int32.since(8).until(10).default(OPERATIONS_OMITTED),
  },
  async handle({ topics, allowAutoTopicCreation }, context) {
    const { broker, advertised, version } = context;
    // Version 0 has no null, and asks for every topic with an empty list.
    const wantsAll = topics === null || (version === 0 && topics.length === 0);
    return {
      brokers: [{ nodeId: NODE_ID, host: advertised.host, port: advertised.port }],
      clusterId: broker.dataDir.clusterId,
      controllerId: NODE_ID,
      topics: wantsAll
        ? clientTopics(broker).map(describe)
        : await describeWanted(topics, allowAutoTopicCreation, context),
    };
  },
});

async function describeWanted(
  wanted: readonly Decoded<typeof wantedTopic>[],
  mayCreate: boolean,
  context: Context,
): Promise<DescribedTopic[]> {
  const described: DescribedTopic[] = [];
  // Each once: a small request that repeats a large topic would otherwise ask for a huge response.
  const distinct = new Map(
    wanted.map((topic) => [topic.topicId === ZERO_UUID ? `name ${topic.name}` : topic.topicId, topic]),
  );
  for (const { name, topicId } of distinct.values()) {
    try {
      const topic =
        topicId === ZERO_UUID
          ? await findOrCreate(name ?? '', mayCreate, context)
          : clientTopicById(context.broker, topicId, 'read');
      described.push(describe(topic));
    } catch (error) {
      described.push({ errorCode: refusalOf(error, context).errorCode, name, topicId, partitions: [] });
    }
  }
  return described;
}

async function findOrCreate(name: string, mayCreate: boolean, { broker, signal }: Context): Promise<Topic> {
  try {
    return clientTopic(broker, name, 'read');
  } catch (error) {
    const creates = mayCreate && !isInternalTopic(name) && !signal.aborted;
    if (creates && isRefusal(error, 'UNKNOWN_TOPIC_OR_PARTITION')) return broker.topicToWrite(name);
    throw error;
  }
}

function describe({ name, id, partitions }: Topic): DescribedTopic {
  return {
    name,
    topicId: id,
    isInternal: isInternalTopic(name),
    partitions: partitions.map((log, partitionIndex) =>
      log instanceof PartitionOfflineError || log.offline
        ? {
            partitionIndex,
            errorCode: ERROR_CODES.LEADER_NOT_AVAILABLE,
            leaderId: -1,
            isrNodes: [],
            offlineReplicas: THIS_NODE,
          }
        : { partitionIndex },
    ),
  };
}
