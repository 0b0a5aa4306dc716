import type { Broker } from '../../../broker/broker.js';
import { ERROR_CODES } from '../../../broker/errors.js';
import { defineApi } from '../../api.js';
import {
  array,
  boolean,
  type Decoded,
  type Encodable,
  int16,
  int32,
  int64,
  string,
} from '../../codec/index.js';
import { byTopic } from './partitions.js';

const BATCHED_FROM = 8;

const wantedTopic = { name: string, partitionIndexes: array(int32) };

const fetchedTopic = {
  name: string,
  partitions: array({
    partitionIndex: int32,
    committedOffset: int64.default(-1),
    committedLeaderEpoch: int32.since(5).default(-1),
    metadata: string.nullable().default(''),
    errorCode: int16.default(0),
  }),
};

interface Wanted {
  readonly groupId: string;
  /** Null asks for all that the group has committed. */
  readonly topics: readonly Decoded<typeof wantedTopic>[] | null;
}

export const offsetFetch = defineApi({
  key: 9,
  name: 'OffsetFetch',
  versions: [1, 8],
  flexibleFrom: 6,
  request: {
    groupId: string.until(7),
    topics: array(wantedTopic).until(7).nullable(2),
    groups: array({ groupId: string, topics: array(wantedTopic).nullable() }).since(BATCHED_FROM),
    requireStable: boolean.since(7),
  },
  response: {
    throttleTimeMs: int32.since(3).default(0),
    topics: array(fetchedTopic).until(7).default([]),
    errorCode: int16.since(2).until(7).default(0),
    groups: array({ groupId: string, topics: array(fetchedTopic), errorCode: int16.default(0) })
      .since(BATCHED_FROM)
      .default([]),
  },
  handle(request, { broker, version }) {
    const { groups, requireStable } = request;
    if (version < BATCHED_FROM) return { topics: fetch(broker, request, requireStable) };
    const distinct = new Map(groups.map((wanted) => [wanted.groupId, wanted]));
    return {
      groups: [...distinct].map(([groupId, wanted]) => ({
        groupId,
        topics: fetch(broker, wanted, requireStable),
      })),
    };
  },
});

function fetch(
  broker: Broker,
  { groupId, topics }: Wanted,
  requireStable: boolean,
): Encodable<typeof fetchedTopic>[] {
  const { offsets } = broker.groups;
  const wanted = byTopic(
    topics?.map(({ name, partitionIndexes }) => [name, partitionIndexes]) ?? committed(broker, groupId),
  );
  return [...wanted].map(([name, partitions]) => {
    const topic = broker.topics.find(name);
    return {
      name,
      partitions: [...partitions].map((partitionIndex) => {
        if (topic && requireStable && offsets.isPending(groupId, topic, partitionIndex)) {
          return { partitionIndex, errorCode: ERROR_CODES.UNSTABLE_OFFSET_COMMIT };
        }
        const found = topic && offsets.of(groupId, topic, partitionIndex);
        return { partitionIndex, committedOffset: found?.offset, metadata: found?.metadata };
      }),
    };
  });
}

/** Leaves out what was committed in an earlier life of a topic. */
function* committed({ groups, topics }: Broker, groupId: string): Iterable<[string, number[]]> {
  for (const { topic: name, partition } of groups.offsets.partitionsOf(groupId)) {
    const topic = topics.find(name);
    if (topic && groups.offsets.of(groupId, topic, partition)) yield [name, [partition]];
  }
}
