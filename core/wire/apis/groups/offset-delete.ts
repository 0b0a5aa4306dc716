import { ERROR_CODES } from '../../../broker/errors.js';
import { defineApi } from '../../api.js';
import { array, int16, int32, string } from '../../codec/index.js';
import { groupErrorOf, outcomeOf } from './outcome.js';
import { topicWith } from './partitions.js';

export const offsetDelete = defineApi({
  key: 47,
  name: 'OffsetDelete',
  versions: [0, 0],
  request: {
    groupId: string,
    topics: array({ name: string, partitions: array({ partitionIndex: int32 }) }),
  },
  response: {
    errorCode: int16.default(0),
    throttleTimeMs: int32.default(0),
    topics: array({ name: string, partitions: array({ partitionIndex: int32, errorCode: int16 }) }),
  },
  async handle({ groupId, topics }, context) {
    const { broker } = context;
    const asked = topics.flatMap(({ name, partitions }) =>
      partitions.map(({ partitionIndex }) => ({ topic: name, partition: partitionIndex })),
    );
    try {
      const kept = await broker.groups.deleteOffsets(groupId, asked);
      const answer = async (name: string, partitionIndex: number) => {
        const missing = await outcomeOf(context, () => topicWith(broker, name, partitionIndex));
        const refused = kept.has(name) ? ERROR_CODES.GROUP_SUBSCRIBED_TO_TOPIC : ERROR_CODES.NONE;
        return { partitionIndex, errorCode: missing || refused };
      };
      const answers = topics.map(async ({ name, partitions }) => ({
        name,
        partitions: await Promise.all(partitions.map(({ partitionIndex }) => answer(name, partitionIndex))),
      }));
      return { topics: await Promise.all(answers) };
    } catch (error) {
      return { errorCode: groupErrorOf(error, context), topics: [] };
    }
  },
});
