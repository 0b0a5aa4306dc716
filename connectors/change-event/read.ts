import {
  BadRecordError,
  hasEnvelopeShape,
  isStruct,
  rowSchemasOf,
  type SinkRecord,
  type Struct,
  type StructSchema,
  type Value,
} from '../../core/sdk/index.js';

/** What a record of a change topic asks of a sink. */
export type Change =
  | RowChange
  /** It follows a delete, and after compaction it is all that is left of one. */
  | { readonly kind: 'tombstone' }
  /** A heartbeat, a transaction boundary, a schema change, a logical message or a notification. */
  | { readonly kind: 'aside' };

export interface RowChange {
  readonly kind: 'write' | 'delete' | 'truncate';
  /** Debezium's letter: c, r, u, d or t. */
  readonly op: string;
  /** The row after a write, or as much of it as the database kept from before a delete. */
  readonly row: Struct | null;
  readonly rowSchema: StructSchema | null;
  readonly source: Struct;
}

const TOMBSTONE: Change = { kind: 'tombstone' };
const ASIDE: Change = { kind: 'aside' };

/** Goes by a value's shape, since converters drop or change the names of schemas. Throws a BadRecordError. */
export function readChange({ value, valueSchema }: Pick<SinkRecord, 'value' | 'valueSchema'>): Change {
  if (value === null) return TOMBSTONE;
  if (!hasEnvelopeShape(value)) {
    if (isAside(value)) return ASIDE;
    throw notAnEvent(value);
  }
  const { op, source } = value;
  const kind = op === 'd' ? 'delete' : op === 't' ? 'truncate' : 'write';
  const side = kind === 'write' ? 'after' : 'before';
  const row = value[side] ?? null;
  if (typeof op !== 'string' || !isStruct(source) || !(isStruct(row) || (row === null && kind !== 'write'))) {
    throw new BadRecordError(
      `the change event has no row in "${side}". Only changes to tables can be applied. (cdc.mode)`,
    );
  }
  return { kind, op, row, rowSchema: valueSchema && rowSchemasOf(valueSchema)[side], source };
}

function isAside(value: Value): boolean {
  if (!isStruct(value)) return false;
  const isHeartbeat = 'ts_ms' in value && Object.keys(value).length === 1;
  const isTransaction = (value.status === 'BEGIN' || value.status === 'END') && 'event_count' in value;
  const isSchemaChange = isStruct(value.source) && ('ddl' in value || 'tableChanges' in value);
  const isMessage = isStruct(value.source) && value.op === 'm';
  const isNotification = 'aggregate_type' in value && 'additional_data' in value;
  return isHeartbeat || isTransaction || isSchemaChange || isMessage || isNotification;
}

function notAnEvent(value: Value): BadRecordError {
  const cure = !isStruct(value)
    ? 'Set value.converter to the converter that wrote the topic.'
    : 'schema' in value && 'payload' in value
      ? 'It has "schema" and "payload", so set value.converter.schemas.enable=true.'
      : 'If ExtractNewRecordState has unwrapped it, remove either that transform or cdc.mode.';
  return new BadRecordError(
    `the value is not a change event with "op", "source" and a row. ${cure} (cdc.mode)`,
  );
}

/** The table as Debezium names it: with its schema where the database has schemas, otherwise with its database. */
export function tableOf({ schema, db, table }: Struct): string {
  return [schema ?? db, table].filter((part) => typeof part === 'string').join('.');
}

/** Whether a topic has the name that Debezium gives to this table's own, with any delimiter. */
export function isOwnTopic(topic: string, source: Struct): boolean {
  const plain = (name: string): string => name.replace(/[^a-zA-Z0-9]/g, '_');
  return typeof source.name === 'string' && plain(topic) === plain(`${source.name}.${tableOf(source)}`);
}
