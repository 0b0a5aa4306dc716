import { defineApi, type TypedApi } from '../../wire/api.js';
import { createTopics as servedCreateTopics } from '../../wire/apis/admin/create-topics.js';
import { findCoordinator as servedFindCoordinator } from '../../wire/apis/groups/find-coordinator.js';
import { joinGroup as servedJoinGroup } from '../../wire/apis/groups/join-group.js';
import { offsetFetch as servedOffsetFetch } from '../../wire/apis/groups/offset-fetch.js';
import { fetchedPartition, request, wantedPartition } from '../../wire/apis/records/fetch-schema.js';
import {
  array,
  int16,
  int32,
  int64,
  records,
  type Schema,
  string,
  struct,
  uuid,
} from '../../wire/codec/index.js';

export { apiVersions } from '../../wire/apis/api-versions.js';
export { createPartitions } from '../../wire/apis/admin/create-partitions.js';
export { deleteTopics } from '../../wire/apis/admin/delete-topics.js';
export { describeConfigs } from '../../wire/apis/admin/describe-configs.js';
export { describeLogDirs } from '../../wire/apis/admin/describe-log-dirs.js';
export { incrementalAlterConfigs } from '../../wire/apis/admin/incremental-alter-configs.js';
export { describeGroups } from '../../wire/apis/groups/describe-groups.js';
export { heartbeat } from '../../wire/apis/groups/heartbeat.js';
export { leaveGroup } from '../../wire/apis/groups/leave-group.js';
export { listGroups } from '../../wire/apis/groups/list-groups.js';
export { offsetCommit } from '../../wire/apis/groups/offset-commit.js';
export { offsetDelete } from '../../wire/apis/groups/offset-delete.js';
export { syncGroup } from '../../wire/apis/groups/sync-group.js';
export { metadata } from '../../wire/apis/metadata.js';
export { listOffsets } from '../../wire/apis/records/list-offsets.js';
export { produce } from '../../wire/apis/records/produce.js';
export { addPartitionsToTxn } from '../../wire/apis/transactions/add-partitions-to-txn.js';
export { endTxn } from '../../wire/apis/transactions/end-txn.js';
export { initProducerId } from '../../wire/apis/transactions/init-producer-id.js';

/** A request as a client sees it. Most are described once, by the embedded broker that also serves them. */
export type Call<Q extends Schema, R extends Schema> = Omit<TypedApi<Q, R>, 'handle'>;

function defineCall<Q extends Schema, R extends Schema>(call: Omit<Call<Q, R>, 'at'>): Call<Q, R> {
  return defineApi({ ...call, handle: () => null });
}

/** Later versions of these only batch, or add what a client here does not use. */
export const createTopics = defineCall({ ...servedCreateTopics, versions: [4, 4] });
export const findCoordinator = defineCall({ ...servedFindCoordinator, versions: [1, 3] });
export const joinGroup = defineCall({ ...servedJoinGroup, versions: [4, 8] });
export const offsetFetch = defineCall({ ...servedOffsetFetch, versions: [7, 7] });

/** From version 13 a topic goes by its id, so a fetch never reads another topic of the same name. */
const topic = { topic: string.until(12), topicId: uuid.since(13) };

/** Where the reader's last epoch ends in the broker's log, if that is before the offset that it asks for. */
const divergingEpoch = struct({ epoch: int32, endOffset: int64 }, { epoch: -1, endOffset: -1 }).tagged(0);

export const fetch = defineCall({
  key: 1,
  name: 'Fetch',
  versions: [12, 13],
  flexibleFrom: 12,
  request: { ...request, topics: array({ ...topic, partitions: array(wantedPartition) }) },
  response: {
    throttleTimeMs: int32,
    errorCode: int16,
    sessionId: int32,
    responses: array({
      ...topic,
      partitions: array({ ...fetchedPartition, records: records.nullable(), divergingEpoch }),
    }),
  },
});

const outcome = { errorCode: int16, errorMessage: string.nullable() };

export const alterReassignments = defineCall({
  key: 45,
  name: 'AlterPartitionReassignments',
  versions: [0, 0],
  flexibleFrom: 0,
  request: {
    timeoutMs: int32,
    topics: array({
      name: string,
      partitions: array({ partition: int32, replicas: array(int32).nullable() }),
    }),
  },
  response: {
    throttleTimeMs: int32,
    ...outcome,
    topics: array({ name: string, partitions: array({ partition: int32, ...outcome }) }),
  },
});

export const listReassignments = defineCall({
  key: 46,
  name: 'ListPartitionReassignments',
  versions: [0, 0],
  flexibleFrom: 0,
  request: { timeoutMs: int32, topics: array({ name: string, partitions: array(int32) }).nullable() },
  response: {
    throttleTimeMs: int32,
    ...outcome,
    topics: array({
      name: string,
      partitions: array({
        partition: int32,
        replicas: array(int32),
        adding: array(int32),
        removing: array(int32),
      }),
    }),
  },
});
