import { BrokerError } from '../../../broker/errors.js';
import { defineApi } from '../../api.js';
import { clientTopic, clientTopicById } from '../../client-topics.js';
import { array, type Decoded, int16, int32, string, uuid, ZERO_UUID } from '../../codec/index.js';
import { answerEach } from './answer-each.js';

const doomedTopic = { name: string.nullable(), topicId: uuid };

export const deleteTopics = defineApi({
  key: 20,
  name: 'DeleteTopics',
  versions: [1, 6],
  flexibleFrom: 4,
  request: { topics: array(doomedTopic).since(6), topicNames: array(string).until(5), timeoutMs: int32 },
  response: {
    throttleTimeMs: int32.default(0),
    responses: array({
      name: string.nullable(6),
      topicId: uuid.since(6),
      errorCode: int16.default(0),
      errorMessage: string.since(5).nullable(),
    }),
  },
  async handle({ topics, topicNames }, context) {
    const { broker } = context;
    const remove = async ({ name, topicId }: Decoded<typeof doomedTopic>) => {
      if ((name === null) === (topicId === ZERO_UUID)) {
        throw new BrokerError('INVALID_REQUEST', "Give either a topic's name or its id.");
      }
      const topic =
        name === null ? clientTopicById(broker, topicId, 'write') : clientTopic(broker, name, 'write');
      await broker.deleteTopic(topic.name);
      return { name: topic.name, topicId: topic.id };
    };
    const doomed = [...topics, ...topicNames.map((name) => ({ name, topicId: ZERO_UUID }))];
    return {
      responses: await answerEach(doomed, ({ name, topicId }) => `${topicId} ${name}`, context, remove),
    };
  },
});
