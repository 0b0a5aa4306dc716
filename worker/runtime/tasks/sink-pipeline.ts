import type { Fetched } from '../../../core/cluster/client.js';
import type {
  Converter,
  Header,
  SinkRecord,
  StoredRecord,
  TopicPartition,
  TypedHeader,
} from '../../../core/sdk/index.js';
import { attemptEach } from './attempts.js';
import { type Failure, sinkFailure } from './rejects.js';
import { converterStage, type Stage } from './stage.js';
import type { TaskSetup } from './task-setup.js';
import { TopicUse } from './topic-use.js';
import { applyChain } from './transform-chain.js';

const NO_HEADERS: readonly TypedHeader[] = [];

export interface Prepared {
  readonly records: SinkRecord[];
  readonly rejections: Failure[];
  /** Those, and the records that a transform dropped. */
  seen: number;
}

/** From a topic's bytes to a sink's records: converters, then transforms. */
export class SinkPipeline {
  readonly #setup: TaskSetup;
  // Each task's setup has a hidden class of its own, which makes reading it for each record slow.
  readonly #key: Converter;
  readonly #value: Converter;
  readonly #chain: TaskSetup['chain'];
  readonly #stages: Readonly<Record<'key' | 'value' | 'header', Stage>>;
  readonly #at: { stage: Stage };
  readonly #use: TopicUse;
  #lastHeaders: { topic: string; stored: readonly Header[]; typed: readonly TypedHeader[] } | undefined;

  constructor(setup: TaskSetup) {
    const { key, value, header } = setup;
    this.#setup = setup;
    [this.#key, this.#value, this.#chain] = [key.converter, value.converter, setup.chain];
    this.#stages = { key: converterStage(key), value: converterStage(value), header: converterStage(header) };
    this.#at = { stage: this.#stages.key };
    this.#use = new TopicUse(setup.emit);
  }

  /** Unless bad records are tolerated, it stops at the first. */
  run(fetched: readonly Fetched[]): Promise<Prepared> {
    return this.#run(fetched, this.#setup.settings['errors.tolerance'] === 'all');
  }

  /** For records that are looked at again: it goes on past bad ones, whatever errors.tolerance says. */
  convert(partition: TopicPartition, records: readonly StoredRecord[]): Promise<Prepared> {
    return this.#run([{ partition, records }], true);
  }

  async #run(fetched: readonly Omit<Fetched, 'nextOffset'>[], tolerate: boolean): Promise<Prepared> {
    const prepared: Prepared = { records: [], rejections: [], seen: 0 };
    for (const { partition: origin, records } of fetched) {
      if (records.length > 0) this.#use.note(origin.topic);
      const finished = await attemptEach(
        records,
        (stored) => {
          const record = this.#transform(this.#deserialize(origin, stored));
          if (record) prepared.records.push(record);
        },
        (stored, error) => {
          prepared.rejections.push(sinkFailure({ origin, stored }, error, this.#at.stage));
          return tolerate;
        },
        this.#setup,
      );
      if (!finished) break;
      prepared.seen += records.length;
    }
    this.#use.report();
    return prepared;
  }

  #deserialize(origin: TopicPartition, stored: StoredRecord): SinkRecord {
    const { topic } = origin;
    this.#at.stage = this.#stages.key;
    const key = this.#key.deserialize(topic, stored.key);
    this.#at.stage = this.#stages.value;
    const value = this.#value.deserialize(topic, stored.value);
    return {
      topic,
      key: key.value,
      keySchema: key.schema,
      value: value.value,
      valueSchema: value.schema,
      timestamp: stored.timestamp,
      headers: stored.headers.length === 0 ? NO_HEADERS : this.#headers(topic, stored.headers),
      origin,
      stored,
      converted: value,
    };
  }

  /** Runs of records tend to carry the same headers, and comparing is cheaper than parsing. */
  #headers(topic: string, stored: readonly Header[]): readonly TypedHeader[] {
    const last = this.#lastHeaders;
    if (
      last?.topic === topic &&
      stored.length === last.stored.length &&
      stored.every((each, at) => isSame(each, last.stored[at]))
    )
      return last.typed;
    this.#at.stage = this.#stages.header;
    // Copied, so that a header that is kept does not keep its whole fetch.
    const copies = stored.map(({ key, value }) => ({ key, value: value && Buffer.from(value) }));
    const typed = copies.map(({ key, value: bytes }) => {
      const { schema, value } = this.#setup.header.converter.deserialize(topic, bytes);
      return { key, schema, value };
    });
    this.#lastHeaders = { topic, stored: copies, typed };
    return typed;
  }

  #transform(record: SinkRecord): SinkRecord | null {
    if (this.#chain.length === 0) return record;
    const { topic, key, keySchema, value, valueSchema, headers, origin, stored } = record;
    const timestamp = stored.timestamp < 0 ? undefined : stored.timestamp;
    const passing = {
      topic,
      partition: origin.partition,
      timestamp,
      key,
      keySchema,
      value,
      valueSchema,
      headers,
      offset: stored.offset,
    };
    const result = applyChain(this.#chain, passing, this.#at);
    return (
      result && {
        topic: result.topic,
        key: result.key,
        keySchema: result.keySchema,
        value: result.value,
        valueSchema: result.valueSchema,
        timestamp: result.timestamp ?? stored.timestamp,
        headers: result.headers ?? NO_HEADERS,
        origin,
        stored,
      }
    );
  }
}

function isSame({ key, value }: Header, other: Header | undefined): boolean {
  if (key !== other?.key) return false;
  return value && other.value ? Buffer.compare(value, other.value) === 0 : value === other.value;
}
