import { isStruct, type Logger, type Schema, type SinkRecord } from '../../../core/sdk/index.js';
import type { Settings } from '../config.js';
import type { Format } from '../format.js';
import { holds } from './holds.js';
import { InferredSchema } from './inference.js';
import { ANY_JSON } from './untyped.js';

/** Forgetting a topic costs no more than a restart does: its next file may have fewer columns. */
const MAX_TOPICS = 1000;

/** A record, or its key in the place of its value. */
type Datum = Pick<SinkRecord, 'topic' | 'value' | 'valueSchema'>;

interface TopicSchemas {
  /** Kept apart from `others`, so that one stray line does not turn a table into a column of JSON. */
  readonly objects: InferredSchema;
  readonly others: InferredSchema;
  /** The schema that records are projected to, and the schemas that it is known to hold or not. */
  current?: { readonly schema: Schema; readonly holds: WeakMap<Schema, boolean> };
}

/** Decides the schema under which each record is written. */
export class FileSchemas {
  readonly #compatibility: Settings['schema.compatibility'];
  readonly #infers: boolean;
  readonly #keepsName: boolean;
  readonly #log: Logger;
  readonly #topics = new Map<string, TopicSchemas>();

  /** Unless the format needs a schema, a record with none is written as it is. */
  constructor(compatibility: Settings['schema.compatibility'], format: Format, log: Logger) {
    this.#infers = format.needsSchema;
    this.#keepsName = format.keepsName === true;
    this.#compatibility = compatibility;
    this.#log = log;
  }

  /** Must see a batch before `of` sees its records. Looking ahead keeps a whole batch under one schema. */
  observe(records: readonly Datum[]): void {
    if (this.#topics.size > MAX_TOPICS) this.#topics.clear();
    if (!this.#infers) return;
    for (const record of records) {
      if (record.valueSchema === null && record.value !== null) this.#inferred(record).observe(record.value);
    }
  }

  of(record: Datum): Schema {
    const schema = record.valueSchema;
    if (schema === null) return this.#infers ? this.#inferred(record).schema : ANY_JSON;
    if (this.#compatibility === 'NONE') return schema;

    const topic = this.#topic(record.topic);
    const current = (topic.current ??= { schema, holds: new WeakMap<Schema, boolean>() });
    let held = current.holds.get(schema);
    if (held === undefined) current.holds.set(schema, (held = holds(current.schema, schema)));
    if (held && (!this.#keepsName || schema.name === current.schema.name)) return current.schema;

    // Projecting would drop, round or rename something, so the record keeps its own schema.
    const isOlder = (schema.version ?? 0) < (current.schema.version ?? 0);
    if (isOlder === (this.#compatibility === 'FORWARD')) topic.current = { schema, holds: new WeakMap() };
    return schema;
  }

  #inferred({ topic, value }: Datum): InferredSchema {
    const schemas = this.#topic(topic);
    return isStruct(value) ? schemas.objects : schemas.others;
  }

  #topic(topic: string): TopicSchemas {
    let schemas = this.#topics.get(topic);
    if (schemas) return schemas;
    const onJson = (path: string): void =>
      this.#log.warnOnce(
        `json ${topic} ${path}`,
        `Topic "${topic}": no one column type holds ${path === '' ? 'the values' : `field "${path}"`} (mixed types, or too many digits, keys or levels), so from now on it is written as JSON text, in a column whose name ends in _json.`,
      );
    schemas = { objects: new InferredSchema(onJson), others: new InferredSchema(onJson) };
    this.#topics.set(topic, schemas);
    return schemas;
  }
}
