import { defineApi } from '../../api.js';
import { array, int16, int32, string } from '../../codec/index.js';
import { outcomeOf } from './outcome.js';

const BATCHED_FROM = 3;

const identity = { memberId: string, groupInstanceId: string.nullable() };

export const leaveGroup = defineApi({
  key: 13,
  name: 'LeaveGroup',
  versions: [0, 5],
  flexibleFrom: 4,
  request: {
    groupId: string,
    memberId: string.until(2),
    members: array({ ...identity, reason: string.since(5).nullable() }).since(BATCHED_FROM),
  },
  response: {
    throttleTimeMs: int32.since(1).default(0),
    errorCode: int16.default(0),
    members: array({ ...identity, errorCode: int16 })
      .since(BATCHED_FROM)
      .default([]),
  },
  async handle({ groupId, memberId, members }, context) {
    const leave = (id: string, instanceId: string | null): Promise<number> =>
      outcomeOf(context, () => context.broker.groups.group(groupId).leave(id, instanceId || undefined));
    if (context.version < BATCHED_FROM) return { errorCode: await leave(memberId, null) };
    const left = members.map(async (each) => ({
      ...each,
      errorCode: await leave(each.memberId, each.groupInstanceId),
    }));
    return { members: await Promise.all(left) };
  },
});
