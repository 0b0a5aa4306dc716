import type { CommittedOffset } from '../../broker/groups/offsets.js';
import type { GroupDescription } from '../../broker/groups/protocol.js';
import type { Topic } from '../../broker/topic.js';
import { isInternalTopic } from '../../broker/topic-rules.js';
import { NODE_ID } from '../../wire/context.js';
import type { Slot } from '../assignment.js';
import type { GroupInfo, PartitionInfo, TopicInfo } from '../cluster.js';
import { decodeAssignment } from '../consumer-protocol.js';

const HERE = [NODE_ID];

export function topicInfo(topic: Topic): TopicInfo {
  const partitions = topic.partitions.map((log, partition): PartitionInfo => {
    if (log instanceof Error || log.offline) {
      const offline = log instanceof Error ? log.message : log.offline?.message;
      return {
        partition,
        leader: null,
        replicas: HERE,
        isr: [],
        startOffset: 0,
        stableOffset: 0,
        endOffset: 0,
        bytes: 0,
        offline,
      };
    }
    const { startOffset, lastStableOffset: stableOffset, highWatermark: endOffset, size: bytes } = log;
    return {
      partition,
      leader: NODE_ID,
      replicas: HERE,
      isr: HERE,
      startOffset,
      stableOffset,
      endOffset,
      bytes,
    };
  });
  return {
    name: topic.name,
    id: topic.id,
    internal: isInternalTopic(topic.name),
    config: topic.entry.config,
    partitions,
  };
}

/** Some clients commit -1 or -2 for "latest" and "earliest". As in Kafka, either means that there is no offset. */
export function offsetOf(commit: CommittedOffset | undefined): number | undefined {
  return commit && commit.offset >= 0 ? commit.offset : undefined;
}

export function groupInfo({ id, state, protocolType, members }: GroupDescription): GroupInfo {
  return {
    id,
    state,
    members: members.map(({ memberId, groupInstanceId, clientId, clientHost, assignment }) => ({
      memberId,
      instanceId: groupInstanceId ?? undefined,
      clientId,
      host: clientHost,
      partitions: protocolType === 'consumer' ? slotsIn(assignment) : [],
    })),
  };
}

/** The bytes are whatever the group's leader sent. */
function slotsIn(assignment: Buffer): Slot[] {
  try {
    return decodeAssignment(assignment);
  } catch (error) {
    if (error instanceof RangeError) return [];
    throw error;
  }
}
