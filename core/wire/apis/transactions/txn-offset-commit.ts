import { isRefusal } from '../../../broker/errors.js';
import { bytesOfCommits, type OffsetCommit } from '../../../broker/groups/offsets.js';
import { type Context, defineApi } from '../../api.js';
import { array, type Decoded, int16, int32, int64, string } from '../../codec/index.js';
import { commitOf } from '../groups/committed-partition.js';
import { membershipOf } from '../groups/identity.js';
import { errorCodeAfter, orErrorCode } from './error-code.js';

const partitionOffset = {
  partitionIndex: int32,
  committedOffset: int64,
  committedLeaderEpoch: int32.since(2).default(-1),
  committedMetadata: string.nullable(),
};

const request = {
  transactionalId: string,
  groupId: string,
  producerId: int64,
  producerEpoch: int16,
  generationId: int32.since(3).default(-1),
  memberId: string.since(3),
  groupInstanceId: string.since(3).nullable(),
  topics: array({ name: string, partitions: array(partitionOffset) }),
};

type Request = Decoded<typeof request>;

export const txnOffsetCommit = defineApi({
  key: 28,
  name: 'TxnOffsetCommit',
  versions: [0, 3],
  flexibleFrom: 3,
  request,
  response: {
    throttleTimeMs: int32.default(0),
    topics: array({ name: string, partitions: array({ partitionIndex: int32, errorCode: int16 }) }),
  },
  async handle(asked, context) {
    const topics = asked.topics.map(({ name, partitions }) => ({
      name,
      partitions: partitions.map((each) => ({
        partitionIndex: each.partitionIndex,
        commit: orErrorCode(context, () => commitOf(name, each, context)),
      })),
    }));
    const commits = topics.flatMap(({ partitions }) =>
      partitions.flatMap(({ commit }) => (typeof commit === 'number' ? [] : commit)),
    );
    const errorCode = await errorCodeAfter(store(asked, commits, context), context, Infinity);
    return {
      topics: topics.map(({ name, partitions }) => ({
        name,
        partitions: partitions.map(({ partitionIndex, commit }) => ({
          partitionIndex,
          errorCode: typeof commit === 'number' ? commit : errorCode,
        })),
      })),
    };
  },
});

async function store(asked: Request, commits: readonly OffsetCommit[], { broker }: Context): Promise<void> {
  const { groupId } = asked;
  const { groups, transactions } = broker;
  try {
    // A producer that names no member is fenced by its transactional id alone.
    if (asked.memberId !== '' || asked.generationId >= 0)
      groups.group(groupId).checkCommit(membershipOf(asked));
  } catch (error) {
    // The member is of the current generation, which is all that a transaction needs.
    if (!isRefusal(error, 'REBALANCE_IN_PROGRESS')) throw error;
  }
  // Each partition once: a stored offset repeats the group's id, so a small request could ask for a huge write.
  const distinct = new Map(commits.map((commit) => [`${commit.topic.name} ${commit.partition}`, commit]));
  const pending = [...distinct.values()];
  // They replace nothing until the transaction commits, so all of them count.
  groups.checkRoom(groupId, bytesOfCommits(groupId, pending));
  await transactions.commitOffsets(asked, groupId, pending);
}
