import type { Cluster } from '../../../core/cluster/cluster.js';
import { CONFIGS_TOPIC } from '../../../core/cluster/topic-names.js';
import type { RawConfig } from '../../../core/sdk/index.js';
import { CompactedTopic } from './compacted-topic.js';

const PREFIX = 'connector-';

/** What the user has asked of a connector. One record holds it all, so that a change is atomic. */
export interface StoredConnector {
  readonly config: RawConfig;
  readonly target: 'RUNNING' | 'PAUSED';
}

export class ConfigStore {
  readonly #topic: CompactedTopic;

  private constructor(topic: CompactedTopic) {
    this.#topic = topic;
  }

  static async open(cluster: Cluster): Promise<ConfigStore> {
    return new ConfigStore(await CompactedTopic.open(cluster, CONFIGS_TOPIC));
  }

  all(): Map<string, StoredConnector> {
    const entries = [...this.#topic.latest].filter(([key]) => key.startsWith(PREFIX));
    return new Map(
      entries.map(([key, json]) => [key.slice(PREFIX.length), JSON.parse(json) as StoredConnector]),
    );
  }

  /** Null deletes. */
  async put(name: string, connector: StoredConnector | null): Promise<void> {
    const json = connector && JSON.stringify(connector);
    if (json !== this.#topic.latest.get(PREFIX + name)) await this.#topic.put(PREFIX + name, json);
  }
}
