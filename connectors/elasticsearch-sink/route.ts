import {
  BadRecordError,
  isStruct,
  type Logger,
  type Schema,
  type SinkRecord,
  type TopicPartition,
} from '../../core/sdk/index.js';
import { formerKey, movesToAnotherKey } from '../change-event/key-change.js';
import { Placeholder } from '../change-event/placeholder.js';
import type { Settings } from './config.js';
import { documentId } from './document-id.js';
import { documentEncoder, type DocumentStyle, type Encoder } from './document.js';
import { mappingOf } from './mapping.js';
import { type Operation, payloadOf, type Reads } from './operation.js';
import type { SearchIndex } from './search-index.js';
import { markOf, versionOf } from './version.js';

/** How a partition's documents are told apart: by key and version, or by an id around the offset. */
type Identity =
  | { readonly kind: 'key'; readonly mark: bigint }
  | { readonly kind: 'offset'; readonly prefix: string; readonly suffix: string };

/** Stands for "no schema" among the keys of a WeakMap. */
const SCHEMALESS = {};

/** Turns the records bound for one topic name into operations on its index. */
export class Route {
  readonly index: SearchIndex;
  readonly #log: Logger;
  readonly #ignoresKey: boolean;
  readonly #ignoresSchema: boolean;
  readonly #upserts: boolean;
  readonly #mirrors: boolean;
  readonly #placeholder: Placeholder;
  readonly #style: DocumentStyle;
  readonly #encoders = new WeakMap<Schema | typeof SCHEMALESS, Encoder>();
  readonly #identities = new WeakMap<TopicPartition, Identity>();

  constructor(topic: string, index: SearchIndex, settings: Settings, log: Logger) {
    this.index = index;
    this.#log = log;
    this.#ignoresKey =
      (settings['key.ignore'] || settings['topic.key.ignore'].includes(topic)) &&
      settings['key.ignore.id.strategy'] !== 'record.key';
    this.#ignoresSchema = settings['schema.ignore'] || settings['topic.schema.ignore'].includes(topic);
    this.#upserts = settings['write.method'] === 'upsert' && !this.#ignoresKey;
    this.#mirrors = settings['cdc.mode'] === 'apply';
    this.#placeholder = new Placeholder(settings['cdc.unavailable.value.placeholder']);
    this.#style = {
      entries: this.#ignoresSchema ? 'pairs' : 'objects',
      compactMaps: this.#ignoresSchema || settings['compact.map.entries'],
      quoteLongDecimals: this.#upserts,
    };
  }

  /** Whether a tombstone names a document. */
  canDelete({ key }: SinkRecord): boolean {
    return key !== null && !this.#ignoresKey;
  }

  /** Undefined until `prepare` has seen the record's partition and schema. Throws a BadRecordError. */
  operation(record: SinkRecord): Operation | undefined {
    const { key, value, valueSchema, origin, stored } = record;
    const encode = this.#encoders.get(valueSchema ?? SCHEMALESS);
    const identity = this.#identities.get(origin);
    if (!encode || !identity) return undefined;

    const index = this.index.name;
    const id = identity.kind === 'key' ? documentId(key) : identity.prefix + stored.offset + identity.suffix;
    const version =
      identity.kind === 'key' && !this.#upserts ? versionOf(identity.mark, stored.offset) : undefined;
    if (value === null)
      return {
        action: 'delete',
        index,
        id,
        version,
        payload: '',
        moves: movesToAnotherKey(record),
        origin,
        stored,
      };

    // A document of its own for each record overwrites nothing, so it shows the record as it is.
    const columns =
      identity.kind === 'key' && isStruct(value) ? this.#placeholder.columnsIn(value) : undefined;
    const known = columns
      ? Object.fromEntries(Object.entries(value).filter(([name]) => !columns.includes(name)))
      : value;

    // With its newline already, so that looking at it joins its pieces for the only time.
    const source = `${encode(known)}\n`;
    if (!source.startsWith('{')) {
      throw new BadRecordError(
        'the value is not a struct or a JSON object, so it cannot be a document. If the topic holds JSON text, set value.converter to JsonConverter.',
      );
    }
    const action = this.#upserts ? 'update' : 'index';
    const reads = columns && this.#kept(record, columns, source);
    return { action, index, id, version, payload: payloadOf(action, source), reads, origin, stored };
  }

  async prepare({ valueSchema, origin }: SinkRecord): Promise<void> {
    if (!this.#encoders.has(valueSchema ?? SCHEMALESS)) {
      const isRow = this.#mirrors || valueSchema?.name?.endsWith('.Value') === true;
      const wanted =
        valueSchema && !this.#ignoresSchema ? mappingOf(valueSchema, this.#style.compactMaps, isRow) : {};
      const mapping = await this.index.prepare(wanted);
      this.#encoders.set(valueSchema ?? SCHEMALESS, documentEncoder(valueSchema, mapping, this.#style));
    }
    if (!this.#identities.has(origin)) this.#identities.set(origin, await this.#identify(origin));
  }

  #kept(record: SinkRecord, columns: readonly string[], source: string): Reads | undefined {
    const former = formerKey(record);
    // An upsert keeps what it does not mention.
    if (former === undefined && this.#upserts) return undefined;
    return { columns, source, formerId: former === undefined ? undefined : documentId(former) };
  }

  async #identify(origin: TopicPartition): Promise<Identity> {
    if (!this.#ignoresKey) return { kind: 'key', mark: markOf(origin) };
    // The topic that holds the record, since two that are routed to one name have the same offsets.
    const { topic, topicId, partition } = origin;
    const prefix = `${topic}+${partition}+`;
    if (await this.index.claimPlainIds(origin)) return { kind: 'offset', prefix, suffix: '' };
    this.#log.warnOnce(
      `ids of ${topicId}`,
      `index "${this.index.name}" may hold documents of an earlier topic named "${topic}". To keep them, new ids end in +${topicId}. (key.ignore)`,
    );
    return { kind: 'offset', prefix, suffix: `+${topicId}` };
  }
}
