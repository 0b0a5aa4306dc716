import type { GroupDescription } from '../broker/groups/protocol.js';
import type { Slot } from './assignment.js';
import type { GroupInfo } from './cluster.js';
import { decodeAssignment } from './consumer-protocol.js';

type Described = Pick<GroupDescription, 'id' | 'protocolType' | 'members'> & { readonly state: string };

export function groupInfo({ id, state, protocolType, members }: Described): GroupInfo {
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
