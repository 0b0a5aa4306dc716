import type { ProducerOptions, SerializedRecord } from '../../../core/cluster/client.js';
import {
  type BadRecordError,
  type Converter,
  FatalError,
  type Header,
  type PassingRecord,
  type SourceRecord,
  type TypedHeader,
} from '../../../core/sdk/index.js';
import { userTopicProblem } from '../config/connector-config.js';
import { attemptEach } from './attempts.js';
import { type Failure, Rejects } from './rejects.js';
import { inputFailure, produceFailure, recordFailure } from './source-failures.js';
import { converterStage, type Stage } from './stage.js';
import type { TaskSetup } from './task-setup.js';
import { TopicUse } from './topic-use.js';
import { applyChain } from './transform-chain.js';

const NO_HEADERS: readonly Header[] = [];

export interface Outgoing {
  readonly serialized: SerializedRecord[];
  bytes: number;
}

function headerBytes(headers: readonly Header[]): number {
  return headers.reduce((bytes, { key, value }) => bytes + key.length + (value?.length ?? 0), 0);
}

/** From a source's records to a topic's bytes: transforms, then converters. Dead letters travel in the same batch. */
export class SourcePipeline {
  /** The mean over the last batch that had records. Headers are judged by its first. */
  recordBytes = 0;

  readonly #setup: TaskSetup;
  readonly #key: Converter;
  readonly #value: Converter;
  readonly #rejects: Rejects;
  readonly #stages: Readonly<Record<'poll' | 'key' | 'value' | 'header', Stage>>;
  readonly #at: { stage: Stage };
  readonly #use: TopicUse;
  #next: Outgoing = { serialized: [], bytes: 0 };
  readonly #failures: Failure[] = [];
  #checkedTopic: string | undefined;
  #lastHeaders: { typed: readonly TypedHeader[]; topic: string; stored: readonly Header[] } | undefined;

  constructor(setup: TaskSetup, connectorClass: string) {
    const { key, value, header } = setup;
    this.#setup = setup;
    [this.#key, this.#value] = [key.converter, value.converter];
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
    this.#setAside(inputFailure(input, error, this.#stages.poll));
  }

  /**
   * A record that its topic refuses is a good record, which a changed setting would deliver.
   * So it is set aside only where a dead letter keeps it.
   */
  get onRefused(): ProducerOptions['onRefused'] {
    if (!this.#rejects.areTolerated || !this.#setup.settings['errors.deadletterqueue.topic.name'])
      return undefined;
    return (refused) =>
      this.#rejects.judge(refused.map(({ record, error }) => produceFailure(record, error)));
  }

  /** Whether `run` would return dead letters, though given no records. */
  get hasRejected(): boolean {
    return this.#failures.length > 0;
  }

  /** The result has the dead letters of all that was rejected since the last call. */
  async run(records: readonly SourceRecord[], stopping: AbortSignal): Promise<Outgoing> {
    const { chain, settings, context } = this.#setup;
    const now = Date.now();
    // What a converter refuses is kept as the transforms left it, so that a field they mask stays masked.
    let transformed: SourceRecord | null = null;
    await attemptEach(
      records,
      (record) => {
        transformed = null;
        transformed = chain.length === 0 ? record : applyChain(chain, withEveryField(record), this.#at);
        if (transformed) this.#add(this.#serialize(transformed, now));
      },
      (record, error) => {
        this.#setAside(recordFailure(transformed ?? record, error, this.#at.stage));
        return true;
      },
      { settings, context, stopping },
    );
    for (const letter of this.#rejects.judge(this.#failures.splice(0))) this.#add(letter);
    this.#use.report();
    this.#checkedTopic = undefined;
    const outgoing = this.#next;
    this.#next = { serialized: [], bytes: 0 };
    const { serialized, bytes } = outgoing;
    if (serialized[0]) this.recordBytes = bytes / serialized.length + headerBytes(serialized[0].headers);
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
    if (this.#rejects.areTolerated) this.#failures.push(failure);
    else this.#rejects.judge([failure]);
  }

  #serialize(record: SourceRecord, now: number): SerializedRecord {
    const { topic, partition, timestamp = now } = record;
    if (topic !== this.#checkedTopic) this.#checkTopic(topic);
    this.#at.stage = this.#stages.key;
    const key = this.#key.serialize(topic, record.keySchema, record.key);
    this.#at.stage = this.#stages.value;
    const value = this.#value.serialize(topic, record.valueSchema, record.value);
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

/** On Node 20, a transform's `{ ...record, headers }` is forty times slower where it adds a field. */
function withEveryField(record: SourceRecord): PassingRecord {
  const { topic, partition, timestamp, key, keySchema, value, valueSchema, headers } = record;
  return { topic, partition, timestamp, key, keySchema, value, valueSchema, headers, offset: undefined };
}
