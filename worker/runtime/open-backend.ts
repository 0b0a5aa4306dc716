import type { Logger } from 'pino';
import type { Backend } from '../../core/cluster/backend.js';
import { EmbeddedCluster } from '../../core/cluster/embedded/embedded-cluster.js';
import type { RawConfig } from '../../core/sdk/index.js';
import { isOnKafka, stateTopicsOf } from './config/back-end.js';

/** A worker on a Kafka cluster does not touch the data directory. */
export async function openBackend(dataDir: string, config: RawConfig, log: Logger): Promise<Backend> {
  if (!isOnKafka(config)) return EmbeddedCluster.open({ dataDir, config, report: log });
  const { KafkaCluster } = await import('../../core/cluster/kafka/kafka-cluster.js');
  return KafkaCluster.open({ config, stateTopics: stateTopicsOf(config), report: log });
}
