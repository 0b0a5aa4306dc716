import type { SourceRecord, Struct, StructSchema } from '../../core/sdk/index.js';
import { fields, INT64, OPTIONAL_INT64, STRING } from './source-block.js';

export const TRANSACTION_BLOCK: StructSchema = {
  type: 'struct',
  optional: true,
  name: 'event.block',
  version: 1,
  fields: fields({ id: STRING, total_order: INT64, data_collection_order: INT64 }),
};

const KEY: StructSchema = {
  type: 'struct',
  name: 'io.debezium.connector.common.TransactionMetadataKey',
  version: 1,
  fields: fields({ id: STRING }),
};

const COUNT: StructSchema = {
  type: 'struct',
  optional: true,
  name: 'event.collection',
  version: 1,
  fields: fields({ data_collection: STRING, event_count: INT64 }),
};

const VALUE: StructSchema = {
  type: 'struct',
  name: 'io.debezium.connector.common.TransactionMetadataValue',
  version: 1,
  fields: fields({
    status: STRING,
    id: STRING,
    event_count: OPTIONAL_INT64,
    data_collections: { type: 'array', items: COUNT, optional: true },
    ts_ms: INT64,
  }),
};

/** Counts one transaction's events, in all and for each table. */
export class TransactionTally {
  readonly #topic: string;
  readonly #id: string;
  readonly #perTable = new Map<string, number>();
  #total = 0;

  constructor(topic: string, id: string) {
    this.#topic = topic;
    this.#id = id;
  }

  /** Counts an event, and returns its `transaction` block. */
  count(table: string, id = this.#id): Struct {
    const order = (this.#perTable.get(table) ?? 0) + 1;
    this.#perTable.set(table, order);
    return { id, total_order: ++this.#total, data_collection_order: order };
  }

  record(status: 'BEGIN' | 'END', ts_ms: number, id = this.#id): SourceRecord {
    const counts = [...this.#perTable].map(([data_collection, event_count]) => ({
      data_collection,
      event_count,
    }));
    const value =
      status === 'END'
        ? { status, id, event_count: this.#total, data_collections: counts, ts_ms }
        : { status, id, event_count: null, data_collections: null, ts_ms };
    return { topic: this.#topic, keySchema: KEY, key: { id }, valueSchema: VALUE, value };
  }
}
