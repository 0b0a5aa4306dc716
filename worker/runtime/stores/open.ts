import type { Logger } from 'pino';
import type { Backend } from '../../../core/cluster/backend.js';
import type { TopicSpec } from '../../../core/cluster/client.js';
import type { RawConfig } from '../../../core/sdk/index.js';
import { COMPACTED, CompactedTopic, type StateTopic } from './compacted-topic.js';
import { type ConfigStore, configStore } from './config-store.js';
import { memoryTable, type Table } from './shelf.js';
import type { SharedConfigs } from './shared-configs.js';
import type { SharedTopic } from './shared-topic.js';
import { StatusStore } from './status-store.js';

export interface Stores {
  readonly configs: ConfigStore;
  readonly positions: StateTopic;
  readonly statuses: StatusStore;
  /** How to make the registry's topic. */
  readonly schemasSpec: TopicSpec;
  /** On Kafka, the topics in which a worker hears from the others. */
  readonly shared?: { readonly configs: SharedConfigs; readonly statuses: SharedTopic };
}

/** Reads the worker's three topics, and makes those that are missing. */
export async function openStores(cluster: Backend, config: RawConfig, log: Logger): Promise<Stores> {
  if (cluster.kind === 'kafka')
    return (await import('./open-shared.js')).openSharedStores(cluster, config, log);
  const names = cluster.stateTopics;
  const configs = await CompactedTopic.open(cluster, names.configs);
  const table: Table = {
    get latest() {
      return configs.latest;
    },
    async catchUp() {},
    write: (key, value) => configs.put(key, value).then(() => true),
  };
  return {
    configs: configStore(table, memoryTable()),
    positions: await CompactedTopic.open(cluster, names.positions),
    statuses: new StatusStore(await CompactedTopic.open(cluster, names.statuses), log),
    schemasSpec: COMPACTED,
  };
}
