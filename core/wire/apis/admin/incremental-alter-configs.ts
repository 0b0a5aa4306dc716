import { BrokerError } from '../../../broker/errors.js';
import type { Topic } from '../../../broker/topic.js';
import { splitList } from '../../../sdk/index.js';
import { defineApi } from '../../api.js';
import { array, boolean, type Decoded, int8, int32, string } from '../../codec/index.js';
import { answerEach, outcome } from './answer-each.js';
import { resource, resourceKey, topicToAlter } from './config-resources.js';
import { checkedConfig, checkKeysDiffer } from './topic-checks.js';

const [SET, DELETE, APPEND, SUBTRACT] = [0, 1, 2, 3];

const edit = { name: string, configOperation: int8, value: string.nullable() };

export const incrementalAlterConfigs = defineApi({
  key: 44,
  name: 'IncrementalAlterConfigs',
  versions: [0, 1],
  flexibleFrom: 1,
  request: { resources: array({ ...resource, configs: array(edit) }), validateOnly: boolean },
  response: { throttleTimeMs: int32.default(0), responses: array({ ...outcome, ...resource }) },
  async handle({ resources, validateOnly }, context) {
    const { broker } = context;
    const responses = await answerEach(resources, resourceKey, context, async ({ configs, ...wanted }) => {
      const topic = topicToAlter(broker, wanted);
      checkKeysDiffer(configs);
      const deleted = configs.filter(({ configOperation }) => configOperation === DELETE);
      const set = configs
        .filter(({ configOperation }) => configOperation !== DELETE)
        .map((each) => ({ name: each.name, value: valueAfter(each, topic) }));
      const config = {
        ...Object.fromEntries(deleted.map(({ name }) => [name, null])),
        ...checkedConfig(set),
      };
      if (!validateOnly) await broker.topics.alter(topic.name, { config });
      return {};
    });
    return { responses };
  },
});

function valueAfter({ name, configOperation, value }: Decoded<typeof edit>, topic: Topic): string | null {
  if (configOperation === SET || value === null) return value;
  if (configOperation !== APPEND && configOperation !== SUBTRACT) {
    throw new BrokerError('INVALID_REQUEST', `${name}: there is no operation ${configOperation}.`);
  }
  const settings: Readonly<Record<string, unknown>> = topic.settings;
  const list = settings[name];
  if (!Array.isArray(list)) throw new BrokerError('INVALID_CONFIG', `${name}: is not a list.`);
  const items = new Set(list.map(String));
  for (const item of splitList(value)) {
    if (configOperation === APPEND) items.add(item);
    else items.delete(item);
  }
  return [...items].join();
}
