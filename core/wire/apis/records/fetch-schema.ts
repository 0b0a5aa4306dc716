import { array, int8, int16, int32, int64, records, string } from '../../codec/index.js';

export const wantedPartition = {
  partition: int32,
  currentLeaderEpoch: int32.since(9).default(-1),
  fetchOffset: int64,
  lastFetchedEpoch: int32.since(12).default(-1),
  logStartOffset: int64.since(5).default(-1),
  partitionMaxBytes: int32,
};

export const request = {
  clusterId: string.nullable().tagged(0),
  replicaId: int32.default(-1),
  maxWaitMs: int32,
  minBytes: int32,
  maxBytes: int32,
  isolationLevel: int8,
  sessionId: int32.since(7).default(0),
  sessionEpoch: int32.since(7).default(-1),
  topics: array({ topic: string, partitions: array(wantedPartition) }),
  forgottenTopicsData: array({ topic: string, partitions: array(int32) })
    .since(7)
    .default([]),
  rackId: string.since(11).default(''),
};

export const fetchedPartition = {
  partitionIndex: int32,
  errorCode: int16.default(0),
  highWatermark: int64.default(-1),
  lastStableOffset: int64.default(-1),
  logStartOffset: int64.since(5).default(-1),
  abortedTransactions: array({ producerId: int64, firstOffset: int64 }).nullable(),
  preferredReadReplica: int32.since(11).default(-1),
  // The protocol allows null here, but not every client does.
  records: records.default(Buffer.alloc(0)),
};

export const response = {
  throttleTimeMs: int32.default(0),
  errorCode: int16.since(7).default(0),
  sessionId: int32.since(7).default(0),
  responses: array({ topic: string, partitions: array(fetchedPartition) }),
};
