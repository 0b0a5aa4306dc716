import { ERROR_CODES } from '../../../broker/errors.js';
import { defineApi } from '../../api.js';
import { checkTopicName } from '../../client-topics.js';
import { array, int16, int32, int64, string } from '../../codec/index.js';
import { topicWith } from '../groups/partitions.js';
import { errorCodeAfter, orErrorCode } from './error-code.js';

export const addPartitionsToTxn = defineApi({
  key: 24,
  name: 'AddPartitionsToTxn',
  versions: [0, 3],
  flexibleFrom: 3,
  request: {
    transactionalId: string,
    producerId: int64,
    producerEpoch: int16,
    topics: array({ name: string, partitions: array(int32) }),
  },
  response: {
    throttleTimeMs: int32.default(0),
    results: array({ name: string, partitions: array({ partitionIndex: int32, errorCode: int16 }) }),
  },
  async handle(request, context) {
    const topics = request.topics.map(({ name, partitions }) => ({
      name,
      partitions: partitions.map((partition) => ({
        partition,
        found: orErrorCode(context, () => {
          checkTopicName(name, 'write');
          return topicWith(context.broker, name, partition);
        }),
      })),
    }));
    const asked = topics.flatMap(({ partitions }) => partitions);
    const valid = asked.flatMap(({ partition, found }) =>
      typeof found === 'number' ? [] : { topic: found, partition },
    );
    // All join or none does.
    const errorCode =
      valid.length < asked.length
        ? ERROR_CODES.OPERATION_NOT_ATTEMPTED
        : await errorCodeAfter(context.broker.transactions.addPartitions(request, valid), context, 2);
    return {
      results: topics.map(({ name, partitions }) => ({
        name,
        partitions: partitions.map(({ partition, found }) => ({
          partitionIndex: partition,
          errorCode: typeof found === 'number' ? found : errorCode,
        })),
      })),
    };
  },
});
