import type { Slot } from '../assignment.js';
import type { GroupOffset } from '../cluster.js';
import { offsetCommit, offsetDelete, offsetFetch } from './apis.js';
import type { Brokers } from './brokers.js';
import { byTopic } from './client.js';
import { NO_EPOCH } from './epochs.js';
import { check, errorOf, isKafkaError } from './errors.js';

export interface Commit extends GroupOffset {
  readonly metadata: string | null;
  /** The leader epoch of the record before the offset. */
  readonly epoch?: number;
}

export interface Committer {
  readonly groupId: string;
  readonly memberId: string;
  readonly generationId: number;
}

/** Someone who is not in the group, and may commit only while it is empty. */
export function outsider(groupId: string): Committer {
  return { groupId, memberId: '', generationId: -1 };
}

/** Of these partitions, or of all. */
export function fetchCommits(brokers: Brokers, group: string, slots?: readonly Slot[]): Promise<Commit[]> {
  const topics = slots && byTopic(slots, ({ partition }) => partition);
  const request = {
    groupId: group,
    topics: topics?.map(({ name, partitions }) => ({ name, partitionIndexes: partitions })),
    groups: [],
    requireStable: true,
  };
  const doing = `read the offsets of group "${group}"`;
  return brokers.callCoordinator({ type: 'group', key: group }, offsetFetch, request, (response) => {
    check(response, doing);
    return response.topics.flatMap(({ name: topic, partitions }) =>
      partitions.flatMap(
        ({
          partitionIndex: partition,
          committedOffset: offset,
          committedLeaderEpoch: epoch,
          metadata,
          errorCode,
        }) => {
          check({ errorCode }, doing);
          return offset < 0 ? [] : { topic, partition, offset, metadata, epoch };
        },
      ),
    );
  });
}

export function storeCommits(
  brokers: Brokers,
  committer: Committer,
  commits: readonly Commit[],
): Promise<void> {
  const topics = byTopic(commits, ({ partition, offset, metadata, epoch = NO_EPOCH }) => ({
    partitionIndex: partition,
    committedOffset: offset,
    committedLeaderEpoch: epoch,
    committedMetadata: metadata,
  }));
  const key = committer.groupId;
  return brokers.callCoordinator(
    { type: 'group', key },
    offsetCommit,
    { ...committer, topics },
    (response) => {
      for (const { name, partitions } of response.topics)
        for (const answer of partitions)
          check(answer, `commit the offsets of group "${key}" for topic "${name}"`);
    },
  );
}

export function deleteCommits(brokers: Brokers, group: string, slots: readonly Slot[]): Promise<void> {
  const request = {
    groupId: group,
    topics: byTopic(slots, ({ partition }) => ({ partitionIndex: partition })),
  };
  return brokers.callCoordinator({ type: 'group', key: group }, offsetDelete, request, (response) => {
    for (const answer of [response, ...response.topics.flatMap(({ partitions }) => partitions)]) {
      const error = errorOf(answer, `delete the offsets of group "${group}"`);
      if (error && !isKafkaError(error, 'GROUP_ID_NOT_FOUND', 'UNKNOWN_TOPIC_OR_PARTITION')) throw error;
    }
  });
}
