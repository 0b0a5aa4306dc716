import type { SourceRecord, StructSchema } from '../../core/sdk/index.js';
import { heartbeatTopic } from './names.js';
import type { CaptureSettings } from './settings.js';
import { fields, INT64, STRING } from './source-block.js';

const PACKAGE = 'io.debezium.connector.common';
const KEY: StructSchema = {
  type: 'struct',
  name: `${PACKAGE}.ServerNameKey`,
  version: 1,
  fields: fields({ serverName: STRING }),
};
const VALUE: StructSchema = {
  type: 'struct',
  name: `${PACKAGE}.Heartbeat`,
  version: 1,
  fields: fields({ ts_ms: INT64 }),
};

export class Heartbeat {
  readonly #settings: CaptureSettings;
  #dueAt: number;

  constructor(settings: CaptureSettings) {
    this.#settings = settings;
    this.#dueAt = settings['heartbeat.interval.ms'] > 0 ? 0 : Infinity;
  }

  /** Infinite when heartbeats are off. */
  get dueInMs(): number {
    return Math.max(0, this.#dueAt - performance.now());
  }

  /** The event, if one is due. The caller then runs `heartbeat.action.query`. */
  take(): SourceRecord | undefined {
    if (this.dueInMs > 0) return undefined;
    this.#dueAt = performance.now() + this.#settings['heartbeat.interval.ms'];
    const key = { serverName: this.#settings['topic.prefix'] };
    return {
      topic: heartbeatTopic(this.#settings),
      keySchema: KEY,
      key,
      valueSchema: VALUE,
      value: { ts_ms: Date.now() },
    };
  }
}
