import { brokerConfig, topicDefaultsConfig, wireConfig } from '../../../core/cluster/embedded/settings.js';
import { connectionConfig } from '../../../core/cluster/kafka/settings.js';
import { STATE_TOPICS, type StateTopics } from '../../../core/cluster/topic-names.js';
import { type ConfigSpec, declaredKeys, defineConfig, type RawConfig } from '../../../core/sdk/index.js';
import { because, CONNECTION_KEYS, NO_NETWORK } from './client-config.js';
import { aloneConfig, groupConfig } from './group-config.js';

/** Whether a worker with this config runs on a Kafka cluster, and not on its embedded broker. */
export function isOnKafka(workerConfig: RawConfig): boolean {
  return Boolean(workerConfig['bootstrap.servers']?.trim());
}

const noConnection = defineConfig(
  {},
  { inert: because(NO_NETWORK, [...CONNECTION_KEYS, 'bootstrap.servers', 'client.id']) },
);

/** The specs of the worker config's keys that depend on the back end. */
export const EMBEDDED_SPECS: readonly ConfigSpec[] = [
  brokerConfig,
  topicDefaultsConfig,
  wireConfig,
  noConnection,
  aloneConfig,
];

const ofConnection = new Set([
  ...declaredKeys(connectionConfig),
  ...Object.keys(connectionConfig.inert ?? {}),
]);
const noBroker = defineConfig(
  {},
  {
    inert: because(
      'It is a setting of the embedded broker, and this worker runs on a Kafka cluster.',
      EMBEDDED_SPECS.flatMap(declaredKeys).filter(
        (key) => !ofConnection.has(key) && !key.startsWith('sasl.'),
      ),
    ),
  },
);

export const KAFKA_SPECS: readonly ConfigSpec[] = [connectionConfig, groupConfig, noBroker];

/** On a Kafka cluster. */
export function stateTopicsOf(workerConfig: RawConfig): StateTopics {
  const named = (store: string): string | undefined =>
    workerConfig[`${store}.storage.topic`]?.trim() || undefined;
  return {
    configs: named('config') ?? STATE_TOPICS.configs,
    positions: named('offset') ?? STATE_TOPICS.positions,
    statuses: named('status') ?? STATE_TOPICS.statuses,
  };
}
