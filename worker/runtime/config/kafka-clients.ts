import {
  CONNECTION_SETTINGS,
  memberConfig,
  OTHER_CONNECTION_KEYS,
} from '../../../core/cluster/kafka/settings.js';
import { type ConfigSpec, type Declarations, defineConfig, string } from '../../../core/sdk/index.js';
import { consumerConfig, NO_NETWORK, producerConfig } from './client-config.js';

/** The same client, with the keys that have a meaning once there is a network between it and its topics. */
function onCluster(spec: ConfigSpec, own: Declarations, address: string): ConfigSpec {
  const settings: Declarations = { ...spec.settings, ...CONNECTION_SETTINGS, ...own };
  const idle = Object.entries(spec.inert ?? {}).filter(
    ([key, why]) => why !== NO_NETWORK && !(key in settings),
  );
  const elsewhere = spec.refused?.['bootstrap.servers'];
  return {
    ...spec,
    settings,
    inert: {
      ...Object.fromEntries(idle),
      ...OTHER_CONNECTION_KEYS.inert,
      'default.api.timeout.ms': 'A task waits for the cluster without end, and its status says why.',
    },
    refused: {
      ...spec.refused,
      ...OTHER_CONNECTION_KEYS.refused,
      ...(elsewhere && { 'bootstrap.servers': { ...elsewhere, unless: [address] } }),
    },
  };
}

/** The specs of a task's clients, for a worker whose bootstrap.servers is `address`. */
export function kafkaClientSpecs(address: string): Record<'producer' | 'consumer' | 'admin', ConfigSpec> {
  const clientId = string({
    optional: true,
    help: "What the brokers' logs and quotas call a task's producer.",
  });
  return {
    producer: onCluster(producerConfig, { 'client.id': clientId }, address),
    consumer: onCluster(consumerConfig, memberConfig.settings, address),
    admin: defineConfig({}, { inert: { '*': "A task makes its topics with its producer's login." } }),
  };
}
