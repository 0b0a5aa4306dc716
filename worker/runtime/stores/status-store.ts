import type { Logger } from 'pino';
import type { Cluster } from '../../../core/cluster/cluster.js';
import { STATUS_TOPIC } from '../../../core/cluster/topic-names.js';
import { messageOf } from '../../../core/sdk/index.js';
import { CompactedTopic, textRecord } from './compacted-topic.js';

export type State = 'UNASSIGNED' | 'RUNNING' | 'PAUSED' | 'STOPPED' | 'FAILED' | 'RESTARTING';

export interface StoredStatus {
  readonly state: State;
  readonly trace?: string;
}

/** A topic's name has no colon. */
const TOPIC_KEY = /^status-topic-([^:]+):connector-(.*)$/s;

/**
 * Under Connect's keys, the last state of each connector and task, so that a failure is still known after a restart,
 * and the topics that each connector has used. All is written in the background, so as never to hold up a task.
 */
export class StatusStore {
  readonly #topic: CompactedTopic;
  readonly #log: Logger;
  /** Only the newest value of each key waits, so a flapping task cannot build a queue. */
  readonly #unwritten = new Map<string, string | null>();
  readonly #topicsUsed = new Map<string, Set<string>>();
  #writing: Promise<void> = Promise.resolve();

  private constructor(topic: CompactedTopic, log: Logger) {
    this.#topic = topic;
    this.#log = log;
    for (const key of topic.latest.keys()) {
      const [, name, connector] = TOPIC_KEY.exec(key) ?? [];
      if (name !== undefined && connector !== undefined) this.#usedBy(connector).add(name);
    }
  }

  static async open(cluster: Cluster, log: Logger): Promise<StatusStore> {
    return new StatusStore(await CompactedTopic.open(cluster, STATUS_TOPIC), log);
  }

  get(connector: string, task?: number): StoredStatus | undefined {
    const json = this.#topic.latest.get(keyOf(connector, task));
    return json === undefined ? undefined : (JSON.parse(json) as StoredStatus);
  }

  ofTasks(connector: string): StoredStatus[] {
    const all: StoredStatus[] = [];
    for (let next = this.get(connector, 0); next; next = this.get(connector, all.length)) all.push(next);
    return all;
  }

  /** Null deletes. */
  set(connector: string, task: number | undefined, status: StoredStatus | null): void {
    this.#write(keyOf(connector, task), status);
  }

  topicsOf(connector: string): string[] {
    return [...(this.#topicsUsed.get(connector) ?? [])].sort();
  }

  noteTopics(connector: string, task: number, topics: readonly string[]): void {
    const used = this.#usedBy(connector);
    for (const name of topics) {
      if (used.has(name)) continue;
      used.add(name);
      this.#write(topicKey(connector, name), {
        topic: { name, connector, task, discoverTimestamp: Date.now() },
      });
    }
  }

  forgetTopics(connector: string): void {
    for (const name of this.topicsOf(connector)) this.#write(topicKey(connector, name), null);
    this.#topicsUsed.delete(connector);
  }

  flush(): Promise<void> {
    return this.#writing;
  }

  #usedBy(connector: string): Set<string> {
    const used = this.#topicsUsed.get(connector) ?? new Set();
    this.#topicsUsed.set(connector, used);
    return used;
  }

  #write(key: string, value: object | null): void {
    const isQueued = this.#unwritten.size > 0;
    this.#unwritten.set(key, value && JSON.stringify(value));
    if (isQueued) return;
    this.#writing = this.#writing
      .then(() => {
        const { latest } = this.#topic;
        const changes = [...this.#unwritten].filter(([each, json]) => json !== (latest.get(each) ?? null));
        this.#unwritten.clear();
        return this.#topic.write(changes.map(([each, json]) => textRecord(STATUS_TOPIC, each, json)));
      })
      .catch((error: unknown) => this.#log.debug(`Could not store a status: ${messageOf(error)}`));
  }
}

function keyOf(connector: string, task: number | undefined): string {
  return task === undefined ? `status-connector-${connector}` : `status-task-${connector}-${task}`;
}

function topicKey(connector: string, topic: string): string {
  return `status-topic-${topic}:connector-${connector}`;
}
