import { defineApi } from '../../api.js';
import { boolean, int16, int32, int64, string } from '../../codec/index.js';
import { errorCodeAfter } from './error-code.js';

export const endTxn = defineApi({
  key: 26,
  name: 'EndTxn',
  versions: [0, 3],
  flexibleFrom: 3,
  request: { transactionalId: string, producerId: int64, producerEpoch: int16, committed: boolean },
  response: { throttleTimeMs: int32.default(0), errorCode: int16 },
  async handle(request, context) {
    const ended = context.broker.transactions.end(request, request.committed ? 'commit' : 'abort');
    return { errorCode: await errorCodeAfter(ended, context, 2) };
  },
});
