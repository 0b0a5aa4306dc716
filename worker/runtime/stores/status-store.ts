import type { Logger } from 'pino';
import { messageOf } from '../../../core/sdk/index.js';
import { type StateTopic, textRecord } from './compacted-topic.js';

export type State = 'UNASSIGNED' | 'RUNNING' | 'PAUSED' | 'STOPPED' | 'FAILED' | 'RESTARTING';

export interface StoredStatus {
  readonly state: State;
  readonly trace?: string;
  /** Only where workers share the connectors. */
  readonly worker_id?: string;
}

/** A topic's name has no colon. */
const TOPIC_KEY = /^status-topic-([^:]+):connector-(.*)$/s;

/**
 * Under Connect's keys, the last state of each connector and task, so that a failure is still known after a restart,
 * and the topics that each connector has used. All is written in the background, so as never to hold up a task.
 */
export class StatusStore {
  readonly #topic: StateTopic;
  readonly #log: Logger;
  /** Only the newest value of each key waits, so a flapping task cannot build a queue. */
  readonly #unwritten = new Map<string, string | null>();
  #isQueued = false;
  #writing: Promise<void> = Promise.resolve();

  constructor(topic: StateTopic, log: Logger) {
    this.#topic = topic;
    this.#log = log;
  }

  get(connector: string, task?: number): StoredStatus | undefined {
    const json = this.#newest(keyOf(connector, task));
    return json === null ? undefined : (JSON.parse(json) as StoredStatus);
  }

  ofTasks(connector: string): StoredStatus[] {
    const all: StoredStatus[] = [];
    for (let next = this.get(connector, 0); next; next = this.get(connector, all.length)) all.push(next);
    return all;
  }

  /** Null deletes. */
  set(connector: string, task: number | undefined, status: StoredStatus | null): void {
    this.put(keyOf(connector, task), status);
  }

  /** Deletes the statuses of a connector's tasks from `first` on. There were `count` of them, or more. */
  forgetTasks(connector: string, first: number, count: number): void {
    for (let id = first; id < count || this.get(connector, id); id++) this.set(connector, id, null);
  }

  topicsOf(connector: string): string[] {
    const keys = new Set([...this.#topic.latest.keys(), ...this.#unwritten.keys()]);
    const names = [...keys].flatMap((key) => {
      const [, topic, user] = TOPIC_KEY.exec(key) ?? [];
      return topic !== undefined && user === connector && this.#newest(key) !== null ? topic : [];
    });
    return names.sort();
  }

  noteTopics(connector: string, task: number, topics: readonly string[]): void {
    for (const name of topics) {
      const key = topicKey(connector, name);
      if (this.#newest(key) === null)
        this.put(key, { topic: { name, connector, task, discoverTimestamp: Date.now() } });
    }
  }

  forgetTopics(connector: string): void {
    for (const name of this.topicsOf(connector)) this.put(topicKey(connector, name), null);
  }

  flush(): Promise<void> {
    return this.#writing;
  }

  /** Null deletes. What could not be written goes with the next write. */
  put(key: string, value: object | null): void {
    const json = value && JSON.stringify(value);
    if (json !== this.#newest(key)) this.#unwritten.set(key, json);
    if (this.#isQueued || this.#unwritten.size === 0) return;
    this.#isQueued = true;
    this.#writing = this.#writing
      .then(() => this.#writeAll())
      .catch((error: unknown) => this.#log.debug(`Could not store a status: ${messageOf(error)}`));
  }

  async #writeAll(): Promise<void> {
    this.#isQueued = false;
    const changes = [...this.#unwritten];
    if (changes.length === 0) return;
    await this.#topic.write(changes.map(([key, json]) => textRecord(this.#topic.name, key, json)));
    for (const [key, json] of changes) if (this.#unwritten.get(key) === json) this.#unwritten.delete(key);
  }

  #newest(key: string): string | null {
    return (this.#unwritten.has(key) ? this.#unwritten : this.#topic.latest).get(key) ?? null;
  }
}

function keyOf(connector: string, task: number | undefined): string {
  return task === undefined ? `status-connector-${connector}` : `status-task-${connector}-${task}`;
}

function topicKey(connector: string, topic: string): string {
  return `status-topic-${topic}:connector-${connector}`;
}
