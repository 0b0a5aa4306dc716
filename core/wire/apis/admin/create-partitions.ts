import { BrokerError } from '../../../broker/errors.js';
import { defineApi } from '../../api.js';
import { clientTopic } from '../../client-topics.js';
import { array, boolean, type Decoded, int32, string } from '../../codec/index.js';
import { answerEach, outcome } from './answer-each.js';
import { checkPartitionCount, checkReplicas } from './topic-checks.js';

const growth = { name: string, count: int32, assignments: array({ brokerIds: array(int32) }).nullable() };

export const createPartitions = defineApi({
  key: 37,
  name: 'CreatePartitions',
  versions: [0, 3],
  flexibleFrom: 2,
  request: { topics: array(growth), timeoutMs: int32, validateOnly: boolean },
  response: { throttleTimeMs: int32.default(0), results: array({ name: string, ...outcome }) },
  async handle({ topics, validateOnly }, context) {
    const { broker } = context;
    const grow = async ({ name, count, assignments }: Decoded<typeof growth>) => {
      const before = clientTopic(broker, name, 'write').partitions.length;
      checkPartitionCount(name, count, before + 1);
      // Some clients say "no assignment" with an empty list.
      if (assignments?.length && assignments.length !== count - before) {
        const message = `${count - before} partitions are being added, and ${assignments.length} are assigned.`;
        throw new BrokerError('INVALID_REPLICA_ASSIGNMENT', message);
      }
      checkReplicas(assignments ?? []);
      if (validateOnly) return {};
      await broker.topics.alter(name, { partitions: count });
      return {};
    };
    return { results: await answerEach(topics, ({ name }) => name, context, grow) };
  },
});
