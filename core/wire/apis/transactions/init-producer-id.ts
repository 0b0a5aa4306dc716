import { defineApi } from '../../api.js';
import { int16, int32, int64, string } from '../../codec/index.js';
import { errorCodeOf } from './error-code.js';

export const initProducerId = defineApi({
  key: 22,
  name: 'InitProducerId',
  versions: [0, 4],
  flexibleFrom: 2,
  request: {
    transactionalId: string.nullable(),
    transactionTimeoutMs: int32,
    producerId: int64.since(3).default(-1),
    producerEpoch: int16.since(3).default(-1),
  },
  response: {
    throttleTimeMs: int32.default(0),
    errorCode: int16.default(0),
    producerId: int64.default(-1),
    producerEpoch: int16.default(-1),
  },
  async handle({ transactionalId, transactionTimeoutMs, ...current }, context) {
    const { transactions } = context.broker;
    try {
      return await (transactionalId === null
        ? transactions.newProducer()
        : transactions.claim(
            transactionalId,
            transactionTimeoutMs,
            current.producerId < 0 ? undefined : current,
          ));
    } catch (error) {
      return { errorCode: errorCodeOf(error, context, 4) };
    }
  },
});
