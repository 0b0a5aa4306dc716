import { type Context, defineApi } from '../../api.js';
import { clientTopic } from '../../client-topics.js';
import { array, type Decoded, int16, int32, int64, string } from '../../codec/index.js';
import { refusalOf } from '../../refusal.js';

const cut = { partitionIndex: int32, offset: int64 };

export const deleteRecords = defineApi({
  key: 21,
  name: 'DeleteRecords',
  versions: [0, 2],
  flexibleFrom: 2,
  request: { topics: array({ name: string, partitions: array(cut) }), timeoutMs: int32 },
  response: {
    throttleTimeMs: int32.default(0),
    topics: array({
      name: string,
      partitions: array({
        partitionIndex: int32,
        lowWatermark: int64.default(-1),
        errorCode: int16.default(0),
      }),
    }),
  },
  async handle({ topics }, context) {
    const answers = topics.map(async ({ name, partitions }) => ({
      name,
      partitions: await Promise.all(partitions.map((each) => deleteFrom(name, each, context))),
    }));
    return { topics: await Promise.all(answers) };
  },
});

async function deleteFrom(name: string, { partitionIndex, offset }: Decoded<typeof cut>, context: Context) {
  const { broker } = context;
  try {
    const topic = clientTopic(broker, name, 'write');
    return { partitionIndex, lowWatermark: await broker.deleteRecords(topic, partitionIndex, offset) };
  } catch (error) {
    return { partitionIndex, errorCode: refusalOf(error, context).errorCode };
  }
}
