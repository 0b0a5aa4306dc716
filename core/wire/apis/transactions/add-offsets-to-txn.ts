import { defineApi } from '../../api.js';
import { int16, int32, int64, string } from '../../codec/index.js';
import { errorCodeAfter } from './error-code.js';

export const addOffsetsToTxn = defineApi({
  key: 25,
  name: 'AddOffsetsToTxn',
  versions: [0, 3],
  flexibleFrom: 3,
  request: { transactionalId: string, producerId: int64, producerEpoch: int16, groupId: string },
  response: { throttleTimeMs: int32.default(0), errorCode: int16 },
  // Every group's offsets are in one partition, so which group it is makes no difference.
  handle: async (request, context) => ({
    errorCode: await errorCodeAfter(context.broker.transactions.addOffsets(request), context, 2),
  }),
});
