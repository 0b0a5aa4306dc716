import type { SerializedRecord } from '../../../core/cluster/client.js';
import {
  type BadRecordError,
  FatalError,
  type Header,
  type SourceRecord,
  stringifyJson,
  type TypedHeader,
  type Value,
} from '../../../core/sdk/index.js';
import { userTopicProblem } from '../config/common-config.js';
import { attemptEach } from './attempts.js';
import { type Failure, Rejects } from './rejects.js';
import { converterStage, type Stage } from './stage.js';
import type { TaskSetup } from './task-setup.js';
import { TopicUse } from './topic-use.js';
import { applyChain } from './transform-chain.js';

const NO_HEADERS: readonly Header[] = [];

export interface Outgoing {
  readonly serialized: SerializedRecord[];
  bytes: number;
}

/** From a source's records to a topic's bytes: transforms, then converters. Dead letters travel in the same batch. */
export class SourcePipeline {
  readonly #setup: TaskSetup;
  readonly #rejects: Rejects;
  readonly #stages: Readonly<Record<'poll' | 'key' | 'value' | 'header', Stage>>;
  readonly #at: { stage: Stage };
  readonly #use: TopicUse;
  #next: Outgoing = { serialized: [], bytes: 0 };
  #checkedTopic: string | undefined;
  #lastHeaders: { typed: readonly TypedHeader[]; topic: string; stored: readonly Header[] } | undefined;

  constructor(setup: TaskSetup, connectorClass: string) {
    const { key, value, header } = setup;
    this.#setup = setup;
    this.#rejects = new Rejects(setup);
    const poll: Stage = { name: 'TASK_POLL', className: connectorClass };
    this.#stages = {
      poll,
      key: converterStage(key),
      value: converterStage(value),
      header: converterStage(header),
    };
    this.#at = { stage: poll };
    this.#use = new TopicUse(setup.emit);
  }

  /** For input that the source could not make a record of. */
  reject(error: BadRecordError, input: Uint8Array | string | undefined): void {
    const value = typeof input === 'string' ? Buffer.from(input) : (input ?? null);
    const content = { key: null, value, timestamp: Date.now(), headers: NO_HEADERS };
    this.#setAside({ error, stage: this.#stages.poll, subject: undefined, place: {}, content });
  }

  async run(records: readonly SourceRecord[]): Promise<Outgoing> {
    const { chain } = this.#setup;
    const now = Date.now();
    await attemptEach(
      records,
      (record) => {
        const result = chain.length === 0 ? record : applyChain(chain, record, this.#at);
        if (result) this.#add(this.#serialize(result, now));
      },
      (record, error) => {
        this.#setAside(failureOf(record, error, this.#at.stage));
        return true;
      },
      this.#setup,
    );
    const outgoing = this.#next;
    this.#next = { serialized: [], bytes: 0 };
    return outgoing;
  }

  /** Nothing that `run` has returned is in use any more. */
  reuseMemory(): void {
    const { key, value, header } = this.#setup;
    this.#lastHeaders = undefined;
    for (const { converter } of [key, value, header]) converter.reuseMemory?.();
  }

  #add(record: SerializedRecord): void {
    this.#next.serialized.push(record);
    this.#next.bytes += (record.key?.length ?? 0) + (record.value?.length ?? 0);
  }

  #setAside(failure: Failure): void {
    for (const letter of this.#rejects.judge([failure])) this.#add(letter);
  }

  #serialize(record: SourceRecord, now: number): SerializedRecord {
    const { topic, partition, timestamp = now } = record;
    if (topic !== this.#checkedTopic) this.#checkTopic(topic);
    this.#at.stage = this.#stages.key;
    const key = this.#setup.key.converter.serialize(topic, record.keySchema, record.key);
    this.#at.stage = this.#stages.value;
    const value = this.#setup.value.converter.serialize(topic, record.valueSchema, record.value);
    const headers = record.headers ? this.#headers(topic, record.headers) : NO_HEADERS;
    return { topic, partition, timestamp, key, value, headers };
  }

  /** A source that gives many records one list of headers has it converted once a batch. */
  #headers(topic: string, typed: readonly TypedHeader[]): readonly Header[] {
    const last = this.#lastHeaders;
    if (last?.typed === typed && last.topic === topic) return last.stored;
    this.#at.stage = this.#stages.header;
    const { converter } = this.#setup.header;
    const stored = typed.map(({ key, schema, value }) => ({
      key,
      value: converter.serialize(topic, schema, value),
    }));
    this.#lastHeaders = { typed, topic, stored };
    return stored;
  }

  #checkTopic(topic: string): void {
    const problem = userTopicProblem(topic);
    if (problem) throw new FatalError(problem);
    this.#checkedTopic = topic;
    this.#use.note(topic);
  }
}

/** The record never had bytes, so its dead letter holds it, as the source gave it, in plain JSON. */
function failureOf(record: SourceRecord, error: BadRecordError, stage: Stage): Failure {
  const json = (value: Value): Buffer | null => (value === null ? null : Buffer.from(stringifyJson(value)));
  const { topic, key, value, timestamp = Date.now(), headers = [] } = record;
  return {
    error,
    stage,
    subject: `A record for topic "${topic}"`,
    place: { topic },
    content: {
      key: json(key),
      value: json(value),
      timestamp,
      headers: headers.map((header) => ({ key: header.key, value: json(header.value) })),
    },
  };
}
