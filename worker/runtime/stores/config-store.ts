import type { Cluster } from '../../../core/cluster/cluster.js';
import { CONFIGS_TOPIC } from '../../../core/cluster/topic-names.js';
import type { RawConfig } from '../../../core/sdk/index.js';
import { CompactedTopic } from './compacted-topic.js';
import type { Revision } from './history.js';

export const TARGETS = ['RUNNING', 'PAUSED', 'STOPPED'] as const;
export type Target = (typeof TARGETS)[number];

/** What the user has asked of a connector. One record holds it all, so that a change is atomic. */
export interface StoredConnector {
  readonly config: RawConfig;
  readonly target: Target;
  /** Counts its configs. Left out, 1. */
  readonly version?: number;
  /** Its earlier configs, newest first. */
  readonly history?: readonly Revision[];
}

/** What a connector's file said when it was last read. It outlives the connector, so that a deletion is not undone. */
export interface StoredFile {
  /** Left out where a program gave the config to `startWorker`. */
  readonly path?: string;
  readonly config: RawConfig;
}

/** The records of the config topic whose keys have one prefix, by connector name. */
export class Shelf<T> {
  readonly #topic: CompactedTopic;
  readonly #prefix: string;

  constructor(topic: CompactedTopic, prefix: string) {
    this.#topic = topic;
    this.#prefix = prefix;
  }

  get(name: string): T | undefined {
    const json = this.#topic.latest.get(this.#prefix + name);
    return json === undefined ? undefined : (JSON.parse(json) as T);
  }

  all(): Map<string, T> {
    const entries = [...this.#topic.latest].filter(([key]) => key.startsWith(this.#prefix));
    return new Map(entries.map(([key, json]) => [key.slice(this.#prefix.length), JSON.parse(json) as T]));
  }

  /** Null deletes. */
  async put(name: string, value: T | null): Promise<void> {
    const [key, json] = [this.#prefix + name, value === null ? null : JSON.stringify(value)];
    if (json !== (this.#topic.latest.get(key) ?? null)) await this.#topic.put(key, json);
  }
}

export interface ConfigStore {
  readonly connectors: Shelf<StoredConnector>;
  readonly files: Shelf<StoredFile>;
}

export async function openConfigStore(cluster: Cluster): Promise<ConfigStore> {
  const topic = await CompactedTopic.open(cluster, CONFIGS_TOPIC);
  return { connectors: new Shelf(topic, 'connector-'), files: new Shelf(topic, 'file-') };
}
