import { defineApi } from '../../api.js';
import { int16, int32, string } from '../../codec/index.js';
import { membershipOf } from './identity.js';
import { outcomeOf } from './outcome.js';

export const heartbeat = defineApi({
  key: 12,
  name: 'Heartbeat',
  versions: [0, 4],
  flexibleFrom: 4,
  request: {
    groupId: string,
    generationId: int32,
    memberId: string,
    groupInstanceId: string.since(3).nullable(),
  },
  response: { throttleTimeMs: int32.since(1).default(0), errorCode: int16 },
  async handle(request, context) {
    const group = context.broker.groups.group(request.groupId);
    return { errorCode: await outcomeOf(context, () => group.heartbeat(membershipOf(request))) };
  },
});
