import { ERROR_CODES } from '../../../broker/errors.js';
import type { JoinRequest } from '../../../broker/groups/protocol.js';
import { defineApi } from '../../api.js';
import { array, boolean, bytes, int16, int32, string } from '../../codec/index.js';
import { groupErrorOf, whileConnected } from './outcome.js';

const [ID_REQUIRED_FROM, SKIPS_ASSIGNMENT_FROM] = [4, 9];

export const joinGroup = defineApi({
  key: 11,
  name: 'JoinGroup',
  versions: [0, 9],
  flexibleFrom: 6,
  request: {
    groupId: string,
    sessionTimeoutMs: int32,
    rebalanceTimeoutMs: int32.since(1).default(-1),
    memberId: string,
    groupInstanceId: string.since(5).nullable(),
    protocolType: string,
    protocols: array({ name: string, metadata: bytes }),
    reason: string.since(8).nullable(),
  },
  response: {
    throttleTimeMs: int32.since(2).default(0),
    errorCode: int16.default(0),
    generationId: int32.default(-1),
    protocolType: string.since(7).nullable(),
    protocolName: string.nullable(7),
    leader: string.default(''),
    skipAssignment: boolean.since(9).default(false),
    memberId: string,
    members: array({
      memberId: string,
      groupInstanceId: string.since(5).nullable(),
      metadata: bytes,
    }).default([]),
  },
  async handle({ groupId, memberId, groupInstanceId, ...asked }, context) {
    const { broker, version, clientId, clientHost } = context;
    const { sessionTimeoutMs, rebalanceTimeoutMs, protocolType, protocols } = asked;
    const request: JoinRequest = {
      memberId: memberId || undefined,
      groupInstanceId: groupInstanceId || undefined,
      clientId,
      // With the slash, as Kafka's brokers print an address.
      clientHost: `/${clientHost}`,
      protocolType,
      protocols,
      sessionTimeoutMs,
      rebalanceTimeoutMs: rebalanceTimeoutMs < 0 ? sessionTimeoutMs : rebalanceTimeoutMs,
      canSkipAssignment: version >= SKIPS_ASSIGNMENT_FROM,
    };
    try {
      const group = broker.groups.group(groupId);
      if (version >= ID_REQUIRED_FROM && !memberId && !groupInstanceId) {
        return { errorCode: ERROR_CODES.MEMBER_ID_REQUIRED, memberId: group.reserveId(request) };
      }
      const result = await whileConnected(group.join(request).joined, context);
      if (!result) return null;
      return {
        ...result,
        generationId: result.generation,
        protocolName: result.protocol,
        leader: result.leaderId,
      };
    } catch (error) {
      return { errorCode: groupErrorOf(error, context), memberId };
    }
  },
});
