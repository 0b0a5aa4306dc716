import type { Logger } from 'pino';
import type { Cluster } from '../../../core/cluster/cluster.js';
import { STATUS_TOPIC } from '../../../core/cluster/topic-names.js';
import { messageOf } from '../../../core/sdk/index.js';
import { CompactedTopic } from './compacted-topic.js';

export type State = 'UNASSIGNED' | 'RUNNING' | 'PAUSED' | 'FAILED' | 'RESTARTING';

export interface StoredStatus {
  readonly state: State;
  readonly trace?: string;
}

/** The last state of each connector and task, under Connect's keys, so that a failure is still known after a restart. */
export class StatusStore {
  readonly #topic: CompactedTopic;
  readonly #log: Logger;
  /** Only the newest status of each key waits, so a flapping task cannot build a queue. */
  readonly #unwritten = new Map<string, string | null>();
  #writing: Promise<void> = Promise.resolve();

  private constructor(topic: CompactedTopic, log: Logger) {
    this.#topic = topic;
    this.#log = log;
  }

  static async open(cluster: Cluster, log: Logger): Promise<StatusStore> {
    return new StatusStore(await CompactedTopic.open(cluster, STATUS_TOPIC), log);
  }

  get(connector: string, task?: number): StoredStatus | undefined {
    const json = this.#topic.latest.get(keyOf(connector, task));
    return json === undefined ? undefined : (JSON.parse(json) as StoredStatus);
  }

  /** Written in the background: a status that cannot be stored must not hold up a task. Null deletes. */
  set(connector: string, task: number | undefined, status: StoredStatus | null): void {
    const key = keyOf(connector, task);
    const isQueued = this.#unwritten.has(key);
    this.#unwritten.set(key, status && JSON.stringify(status));
    if (isQueued) return;
    this.#writing = this.#writing
      .then(async () => {
        const json = this.#unwritten.get(key) ?? null;
        this.#unwritten.delete(key);
        if (json !== (this.#topic.latest.get(key) ?? null)) await this.#topic.put(key, json);
      })
      .catch((error: unknown) => this.#log.debug(`Could not store ${key}: ${messageOf(error)}`));
  }

  flush(): Promise<void> {
    return this.#writing;
  }
}

function keyOf(connector: string, task: number | undefined): string {
  return task === undefined ? `status-connector-${connector}` : `status-task-${connector}-${task}`;
}
