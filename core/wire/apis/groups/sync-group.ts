import { ERROR_CODES } from '../../../broker/errors.js';
import { defineApi } from '../../api.js';
import { array, bytes, int16, int32, string } from '../../codec/index.js';
import { membershipOf } from './identity.js';
import { groupErrorOf, whileConnected } from './outcome.js';

const NAMES_PROTOCOL_FROM = 5;

export const syncGroup = defineApi({
  key: 14,
  name: 'SyncGroup',
  versions: [0, 5],
  flexibleFrom: 4,
  request: {
    groupId: string,
    generationId: int32,
    memberId: string,
    groupInstanceId: string.since(3).nullable(),
    protocolType: string.since(5).nullable(),
    protocolName: string.since(5).nullable(),
    assignments: array({ memberId: string, assignment: bytes }),
  },
  response: {
    throttleTimeMs: int32.since(1).default(0),
    errorCode: int16.default(0),
    protocolType: string.since(5).nullable(),
    protocolName: string.since(5).nullable(),
    assignment: bytes.default(Buffer.alloc(0)),
  },
  async handle(request, context) {
    const { groupId, protocolType, protocolName, assignments } = request;
    if (context.version >= NAMES_PROTOCOL_FROM && (protocolType === null || protocolName === null)) {
      return { errorCode: ERROR_CODES.INCONSISTENT_GROUP_PROTOCOL };
    }
    try {
      const synced = context.broker.groups.group(groupId).sync(
        {
          ...membershipOf(request),
          protocolType: protocolType ?? undefined,
          protocol: protocolName ?? undefined,
        },
        new Map(assignments.map(({ memberId, assignment }) => [memberId, assignment])),
      );
      const assignment = await whileConnected(synced, context);
      return assignment && { protocolType, protocolName, assignment };
    } catch (error) {
      return { errorCode: groupErrorOf(error, context) };
    }
  },
});
