import {
  BadRecordError,
  type Logger,
  type Schema,
  type SinkRecord,
  type TopicPartition,
} from '../../core/sdk/index.js';
import type { Settings } from './config.js';
import { documentId } from './document-id.js';
import { documentEncoder, type DocumentStyle, type Encoder } from './document.js';
import { mappingOf } from './mapping.js';
import type { Operation } from './operation.js';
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
  operation({ key, value, valueSchema, origin, stored }: SinkRecord): Operation | undefined {
    const encode = this.#encoders.get(valueSchema ?? SCHEMALESS);
    const identity = this.#identities.get(origin);
    if (!encode || !identity) return undefined;

    const index = this.index.name;
    const id = identity.kind === 'key' ? documentId(key) : identity.prefix + stored.offset + identity.suffix;
    const version =
      identity.kind === 'key' && !this.#upserts ? versionOf(identity.mark, stored.offset) : undefined;
    if (value === null) return { action: 'delete', index, id, version, payload: '', origin, stored };

    // With its newline already, so that looking at it joins its pieces for the only time.
    const source = `${encode(value)}\n`;
    if (!source.startsWith('{')) {
      throw new BadRecordError(
        'the value is not a struct or a JSON object, so it cannot be a document. If the topic holds JSON text, set value.converter to JsonConverter.',
      );
    }
    const payload = this.#upserts ? `{"doc":${source.slice(0, -1)},"doc_as_upsert":true}\n` : source;
    return { action: this.#upserts ? 'update' : 'index', index, id, version, payload, origin, stored };
  }

  async prepare({ valueSchema, origin }: SinkRecord): Promise<void> {
    if (!this.#encoders.has(valueSchema ?? SCHEMALESS)) {
      const wanted =
        valueSchema && !this.#ignoresSchema ? mappingOf(valueSchema, this.#style.compactMaps) : {};
      const mapping = await this.index.prepare(wanted);
      this.#encoders.set(valueSchema ?? SCHEMALESS, documentEncoder(valueSchema, mapping, this.#style));
    }
    if (!this.#identities.has(origin)) this.#identities.set(origin, await this.#identify(origin));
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
