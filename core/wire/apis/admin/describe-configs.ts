import type { Broker } from '../../../broker/broker.js';
import { BrokerError } from '../../../broker/errors.js';
import { defineApi } from '../../api.js';
import { clientTopic } from '../../client-topics.js';
import { array, boolean, int8, int32, string } from '../../codec/index.js';
import { NODE_ID } from '../../context.js';
import { refusalOf } from '../../refusal.js';
import { outcome } from './answer-each.js';
import { brokerEntries, type ConfigEntry, topicEntries } from './config-entries.js';
import { BROKER_RESOURCE, type Resource, resource, resourceKey, TOPIC_RESOURCE } from './config-resources.js';

export const describeConfigs = defineApi({
  key: 32,
  name: 'DescribeConfigs',
  versions: [1, 4],
  flexibleFrom: 4,
  request: {
    resources: array({ ...resource, configurationKeys: array(string).nullable() }),
    includeSynonyms: boolean,
    includeDocumentation: boolean.since(3),
  },
  response: {
    throttleTimeMs: int32.default(0),
    results: array({
      ...outcome,
      ...resource,
      configs: array({
        name: string,
        value: string.nullable(),
        readOnly: boolean,
        source: int8,
        isSensitive: boolean.default(false),
        synonyms: array({ name: string, value: string.nullable(), source: int8 }),
        configType: int8.since(3),
        documentation: string.since(3).nullable(),
      }),
    }),
  },
  handle({ resources, includeSynonyms, includeDocumentation }, context) {
    const entriesOf = describer(context.broker);
    const shown = (entry: ConfigEntry) => ({
      ...entry,
      synonyms: includeSynonyms ? entry.synonyms : [],
      documentation: includeDocumentation ? entry.documentation : null,
    });
    // Each once, so that a request that repeats itself cannot ask for a huge response.
    const distinct = new Map(resources.map((wanted) => [resourceKey(wanted), wanted]));
    const results = [...distinct.values()].map(({ configurationKeys, ...wanted }) => {
      const keys = new Set(configurationKeys);
      try {
        const entries = entriesOf(wanted).filter(({ name }) => keys.size === 0 || keys.has(name));
        return { ...wanted, configs: entries.map(shown) };
      } catch (error) {
        return { ...wanted, ...refusalOf(error, context), configs: [] };
      }
    });
    return { results };
  },
});

function describer(broker: Broker): (wanted: Resource) => ConfigEntry[] {
  const ofTopic = topicEntries(broker);
  return ({ resourceType, resourceName }) => {
    if (resourceType === TOPIC_RESOURCE)
      return ofTopic(clientTopic(broker, resourceName, 'read').entry.config);
    if (resourceType === BROKER_RESOURCE && resourceName === String(NODE_ID)) return brokerEntries(broker);
    // No name asks for the defaults that were set on the running cluster, and none can be.
    if (resourceType === BROKER_RESOURCE && resourceName === '') return [];
    throw new BrokerError('INVALID_REQUEST', `Only topics and broker ${NODE_ID} have settings.`);
  };
}
