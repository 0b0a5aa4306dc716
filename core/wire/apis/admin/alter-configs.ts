import { topicConfig } from '../../../broker/topic-config.js';
import { declaredKeys } from '../../../sdk/index.js';
import { defineApi } from '../../api.js';
import { array, boolean, int32, string } from '../../codec/index.js';
import { answerEach, outcome } from './answer-each.js';
import { resource, resourceKey, topicToAlter } from './config-resources.js';
import { checkedConfig, checkKeysDiffer } from './topic-checks.js';

const ALL_DEFAULTS = Object.fromEntries(declaredKeys(topicConfig).map((key) => [key, null]));

/** Replaces all of a topic's settings: one that the request leaves out goes back to its default. */
export const alterConfigs = defineApi({
  key: 33,
  name: 'AlterConfigs',
  versions: [0, 2],
  flexibleFrom: 2,
  request: {
    resources: array({ ...resource, configs: array({ name: string, value: string.nullable() }) }),
    validateOnly: boolean,
  },
  response: { throttleTimeMs: int32.default(0), responses: array({ ...outcome, ...resource }) },
  async handle({ resources, validateOnly }, context) {
    const { broker } = context;
    const responses = await answerEach(resources, resourceKey, context, async (wanted) => {
      const { name } = topicToAlter(broker, wanted);
      checkKeysDiffer(wanted.configs);
      const config = { ...ALL_DEFAULTS, ...checkedConfig(wanted.configs) };
      if (!validateOnly) await broker.topics.alter(name, { config });
      return {};
    });
    return { responses };
  },
});
