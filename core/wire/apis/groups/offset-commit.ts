import type { OffsetCommit } from '../../../broker/groups/offsets.js';
import { defineApi } from '../../api.js';
import { array, int16, int32, int64, string } from '../../codec/index.js';
import { commitOf } from './committed-partition.js';
import { membershipOf } from './identity.js';
import { groupErrorOf, outcomeOf } from './outcome.js';

const committedPartition = {
  partitionIndex: int32,
  committedOffset: int64,
  committedLeaderEpoch: int32.since(6).default(-1),
  committedMetadata: string.nullable(),
};

export const offsetCommit = defineApi({
  key: 8,
  name: 'OffsetCommit',
  versions: [2, 8],
  flexibleFrom: 8,
  request: {
    groupId: string,
    generationId: int32,
    memberId: string,
    groupInstanceId: string.since(7).nullable(),
    retentionTimeMs: int64.until(4).default(-1),
    topics: array({ name: string, partitions: array(committedPartition) }),
  },
  response: {
    throttleTimeMs: int32.since(3).default(0),
    topics: array({ name: string, partitions: array({ partitionIndex: int32, errorCode: int16 }) }),
  },
  async handle(request, context) {
    // Each partition once: a stored offset repeats the group's id, so a small request could ask for a huge write.
    const commits = new Map<string, OffsetCommit>();
    const judged = request.topics.map(({ name, partitions }) => ({
      name,
      partitions: partitions.map((partition) => {
        const { partitionIndex } = partition;
        try {
          commits.set(`${name} ${partitionIndex}`, commitOf(name, partition, context));
          return { partitionIndex };
        } catch (error) {
          return { partitionIndex, errorCode: groupErrorOf(error, context) };
        }
      }),
    }));
    // An administrator, or a consumer that assigns its own partitions, has no generation.
    const membership = request.generationId < 0 && !request.memberId ? undefined : membershipOf(request);
    const errorCode = await outcomeOf(context, () =>
      context.broker.groups.commit(request.groupId, membership, [...commits.values()]),
    );
    return {
      topics: judged.map(({ name, partitions }) => ({
        name,
        partitions: partitions.map((each) => ({ ...each, errorCode: each.errorCode ?? errorCode })),
      })),
    };
  },
});
