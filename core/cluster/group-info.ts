import type { Slot } from './assignment.js';
import type { GroupInfo } from './cluster.js';
import { decodeAssignment } from './consumer-protocol.js';

interface Described extends Omit<GroupInfo, 'members'> {
  readonly members: readonly {
    readonly memberId: string;
    readonly groupInstanceId?: string | null;
    readonly clientId: string;
    readonly clientHost: string;
    readonly assignment: Buffer;
  }[];
}

export function groupInfo({ id, state, protocolType, members }: Described): GroupInfo {
  return {
    id,
    state,
    protocolType,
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
