import { BrokerError } from '../../../broker/errors.js';
import { NO_TIMESTAMP } from '../../../log/batch/header.js';
import type { PartitionLog } from '../../../log/partition-log.js';
import { offsetForTime, type TimedOffset } from '../../../log/time-search.js';
import { defineApi } from '../../api.js';
import { array, int8, int16, int32, int64, string } from '../../codec/index.js';
import { LEADER_EPOCH } from '../../context.js';
import { refusalOf } from '../../refusal.js';
import { leaderLog, READ_COMMITTED } from './leader-log.js';

const [LATEST, EARLIEST, NEWEST_RECORD] = [-1, -2, -3];

export const listOffsets = defineApi({
  key: 2,
  name: 'ListOffsets',
  versions: [1, 7],
  flexibleFrom: 6,
  request: {
    replicaId: int32.default(-1),
    isolationLevel: int8.since(2).default(0),
    topics: array({
      name: string,
      partitions: array({
        partitionIndex: int32,
        currentLeaderEpoch: int32.since(4).default(-1),
        timestamp: int64,
      }),
    }),
  },
  response: {
    throttleTimeMs: int32.since(2).default(0),
    topics: array({
      name: string,
      partitions: array({
        partitionIndex: int32,
        errorCode: int16.default(0),
        timestamp: int64.default(NO_TIMESTAMP),
        offset: int64.default(-1),
        leaderEpoch: int32.since(4).default(-1),
      }),
    }),
  },
  async handle({ isolationLevel, topics }, context) {
    const answers = [];
    for (const { name, partitions: wanted } of topics) {
      const partitions = [];
      for (const { partitionIndex, currentLeaderEpoch, timestamp } of wanted) {
        if (context.signal.aborted) return null;
        try {
          if (timestamp < (context.version < 7 ? EARLIEST : NEWEST_RECORD))
            throw new BrokerError('UNSUPPORTED_VERSION');
          const log = leaderLog(context, name, partitionIndex, currentLeaderEpoch);
          const found = await lookUp(log, timestamp, isolationLevel === READ_COMMITTED);
          partitions.push({ partitionIndex, ...(found && { ...found, leaderEpoch: LEADER_EPOCH }) });
        } catch (error) {
          partitions.push({ partitionIndex, errorCode: refusalOf(error, context).errorCode });
        }
      }
      answers.push({ name, partitions });
    }
    return { topics: answers };
  },
});

async function lookUp(
  log: PartitionLog,
  timestamp: number,
  committed: boolean,
): Promise<TimedOffset | undefined> {
  if (timestamp === EARLIEST) return { offset: log.startOffset, timestamp: NO_TIMESTAMP };
  // Records acknowledged under acks=1 may not be synced yet, and a client expects the end to lie beyond them.
  await log.durable(log.segments().at(-1)?.endOffset ?? 0);
  const end = committed ? log.lastStableOffset : log.highWatermark;
  if (timestamp === LATEST) return { offset: end, timestamp: NO_TIMESTAMP };
  const found = await (timestamp === NEWEST_RECORD ? newestRecord(log) : offsetForTime(log, timestamp));
  return found && found.offset < end ? found : undefined;
}

/** The indexes give an upper bound, which is too high when it comes from a marker or a deleted record. */
async function newestRecord(log: PartitionLog): Promise<TimedOffset | undefined> {
  let most = NO_TIMESTAMP;
  for (const { segment } of log.segments()) {
    const index = await segment.index().catch((error: unknown) => {
      if (!segment.retired) throw log.judge(error);
    });
    most = Math.max(most, index?.maxTimestamp ?? Number.MAX_SAFE_INTEGER);
  }
  let newest: TimedOffset | undefined;
  for (let least = 0, guess = most; least <= most; guess = least + Math.floor((most - least) / 2)) {
    const found = await offsetForTime(log, guess);
    if (found) [newest, least] = [found, found.timestamp + 1];
    else most = guess - 1;
  }
  return newest;
}
