import type { Membership } from '../../../broker/groups/protocol.js';

/** How a request says which member it comes from. */
interface MemberFields {
  readonly generationId: number;
  readonly memberId: string;
  readonly groupInstanceId: string | null;
}

export function membershipOf({ generationId, memberId, groupInstanceId }: MemberFields): Membership {
  return { generation: generationId, memberId, groupInstanceId: groupInstanceId || undefined };
}
