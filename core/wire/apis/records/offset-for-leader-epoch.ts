import { defineApi } from '../../api.js';
import { array, int16, int32, int64, string } from '../../codec/index.js';
import { LEADER_EPOCH } from '../../context.js';
import { refusalOf } from '../../refusal.js';
import { leaderLog } from './leader-log.js';

/** A consumer asks where an epoch ended to learn whether the log was cut under it. Our only epoch has not ended. */
export const offsetForLeaderEpoch = defineApi({
  key: 23,
  name: 'OffsetForLeaderEpoch',
  versions: [2, 4],
  flexibleFrom: 4,
  request: {
    replicaId: int32.since(3).default(-2),
    topics: array({
      topic: string,
      partitions: array({ partition: int32, currentLeaderEpoch: int32, leaderEpoch: int32 }),
    }),
  },
  response: {
    throttleTimeMs: int32.default(0),
    topics: array({
      topic: string,
      partitions: array({
        errorCode: int16.default(0),
        partition: int32,
        leaderEpoch: int32.default(-1),
        endOffset: int64.default(-1),
      }),
    }),
  },
  handle: ({ topics }, context) => ({
    topics: topics.map(({ topic, partitions }) => ({
      topic,
      partitions: partitions.map(({ partition, currentLeaderEpoch, leaderEpoch }) => {
        try {
          const { highWatermark } = leaderLog(context, topic, partition, currentLeaderEpoch);
          return leaderEpoch === LEADER_EPOCH
            ? { partition, leaderEpoch, endOffset: highWatermark }
            : { partition };
        } catch (error) {
          return { partition, errorCode: refusalOf(error, context).errorCode };
        }
      }),
    })),
  }),
});
