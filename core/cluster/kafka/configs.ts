import type { RawConfig } from '../../sdk/index.js';
import { describeConfigs, incrementalAlterConfigs } from './apis.js';
import type { Client } from './client.js';
import { check, errorOf, isKafkaError } from './errors.js';

const RESOURCE_TYPES = { topic: 2, broker: 4 };
const SET_ON_TOPIC = 1;
const [SET, DELETE] = [0, 1];

export interface TopicConfig {
  /** What was set on the topic itself. */
  readonly own: RawConfig;
  readonly effective: RawConfig;
}

/** Leaves out the topics that have gone, and those whose settings this login may not see. */
export async function topicConfigs(
  { brokers }: Client,
  names: readonly string[],
): Promise<Map<string, TopicConfig>> {
  if (names.length === 0) return new Map();
  const { results } = await brokers.callAny(describeConfigs, {
    resources: names.map((resourceName) => ({ resourceType: RESOURCE_TYPES.topic, resourceName })),
    includeSynonyms: false,
    includeDocumentation: false,
  });
  const found = new Map<string, TopicConfig>();
  for (const { resourceName, configs, ...outcome } of results) {
    const error = errorOf(outcome, `describe the settings of topic "${resourceName}"`);
    if (isKafkaError(error, 'UNKNOWN_TOPIC_OR_PARTITION', 'TOPIC_AUTHORIZATION_FAILED')) continue;
    if (error) throw error;
    const asConfig = (entries: typeof configs): RawConfig =>
      Object.fromEntries(entries.flatMap(({ name, value }) => (value === null ? [] : [[name, value]])));
    const own = asConfig(configs.filter(({ source }) => source === SET_ON_TOPIC));
    found.set(resourceName, { own, effective: asConfig(configs) });
  }
  return found;
}

/** Null returns a key to its default. A broker checks its own settings, so the request goes to it. */
export async function alterConfig(
  { brokers }: Client,
  type: keyof typeof RESOURCE_TYPES,
  resourceName: string,
  changes: Readonly<Record<string, string | null>>,
): Promise<void> {
  const configs = Object.entries(changes).map(([name, value]) => ({
    name,
    value,
    configOperation: value === null ? DELETE : SET,
  }));
  const request = {
    resources: [{ resourceType: RESOURCE_TYPES[type], resourceName, configs }],
    validateOnly: false,
  };
  const node = brokers.nodes.find(({ nodeId }) => type === 'broker' && String(nodeId) === resourceName);
  const { responses } = await (node
    ? brokers.call(node, incrementalAlterConfigs, request)
    : brokers.callAny(incrementalAlterConfigs, request));
  for (const response of responses) check(response, `change the settings of ${type} "${resourceName}"`);
}
