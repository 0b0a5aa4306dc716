import { defineApi } from '../../api.js';
import { array, boolean, bytes, int16, int32, string } from '../../codec/index.js';

/** Kafka's value for authorized operations that were not worked out. */
const OPERATIONS_OMITTED = -(2 ** 31);

/** How these versions say that there is no such group. */
const DEAD = { state: 'Dead', protocolType: '', protocol: '', members: [] };

export const describeGroups = defineApi({
  key: 15,
  name: 'DescribeGroups',
  versions: [0, 5],
  flexibleFrom: 5,
  request: { groups: array(string), includeAuthorizedOperations: boolean.since(3) },
  response: {
    throttleTimeMs: int32.since(1).default(0),
    groups: array({
      errorCode: int16.default(0),
      id: string,
      state: string,
      protocolType: string,
      protocol: string,
      members: array({
        memberId: string,
        groupInstanceId: string.since(4).nullable(),
        clientId: string,
        clientHost: string,
        metadata: bytes,
        assignment: bytes,
      }),
      authorizedOperations: int32.since(3).default(OPERATIONS_OMITTED),
    }),
  },
  handle: ({ groups }, { broker }) => ({
    groups: [...new Set(groups)].map((id) => broker.groups.describe(id) ?? { id, ...DEAD }),
  }),
});
