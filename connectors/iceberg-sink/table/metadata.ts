import { FatalError, getField, isStruct, type Struct, type Value } from '../../../core/sdk/index.js';
import type { TableSchema } from '../schema/types.js';

/** An int64 in its canonical form, so that `===` compares two. */
export type Long = number | bigint;
export type Properties = Record<string, string>;

export type PartitionField = { name: string; transform: string; 'source-id': number; 'field-id': number };
export type PartitionSpec = { 'spec-id': number; fields: PartitionField[] };
export type SnapshotRef = { 'snapshot-id': Long; type: string };

export type Snapshot = {
  'snapshot-id': Long;
  'parent-snapshot-id'?: Long;
  'sequence-number'?: number;
  'timestamp-ms': number;
  'manifest-list': string;
  'schema-id'?: number;
  summary?: Properties;
};

/** Version 2 of Iceberg's table metadata, as its JSON. */
export type TableMetadata = {
  'format-version': 2;
  'table-uuid': string;
  location: string;
  'last-sequence-number': number;
  'last-updated-ms': number;
  'last-column-id': number;
  'current-schema-id': number;
  schemas: TableSchema[];
  'default-spec-id': number;
  'partition-specs': PartitionSpec[];
  'last-partition-id': number;
  'default-sort-order-id': number;
  'sort-orders': Struct[];
  properties?: Properties;
  'current-snapshot-id'?: Long | null;
  refs?: Record<string, SnapshotRef>;
  snapshots?: Snapshot[];
  'snapshot-log'?: { 'timestamp-ms': number; 'snapshot-id': Long }[];
  'metadata-log'?: { 'timestamp-ms': number; 'metadata-file': string }[];
  statistics?: { 'snapshot-id': Long }[];
  'partition-statistics'?: { 'snapshot-id': Long }[];
};

function isMetadata(value: Value): value is TableMetadata {
  if (!isStruct(value)) return false;
  const lists = (name: string, member: string): boolean => {
    const list = getField(value, name) ?? [];
    return Array.isArray(list) && list.every((item) => isStruct(item) && member in item);
  };
  const numbers = ['last-sequence-number', 'last-updated-ms', 'last-column-id'];
  return (
    ['table-uuid', 'location'].every((name) => typeof value[name] === 'string') &&
    numbers.every((name) => typeof value[name] === 'number') &&
    ['schemas', 'partition-specs'].every((name) => name in value && lists(name, 'fields')) &&
    lists('snapshots', 'manifest-list')
  );
}

/** A sound table, of a kind that cannot be written to. */
export class UnsupportedTable extends FatalError {}

export function readMetadata(table: string, json: Value): TableMetadata {
  const version = isStruct(json) ? json['format-version'] : undefined;
  if (typeof version === 'number' && version !== 2) {
    const cure = version < 2 ? "Set its property 'format-version' to 2." : 'Write to a table of version 2.';
    throw new UnsupportedTable(
      `Table "${table}" has format version ${version}, and only 2 is written. ${cure}`,
    );
  }
  if (isMetadata(json)) return json;
  throw new FatalError(`What the catalog holds for "${table}" is not the metadata of an Iceberg table.`);
}

function found<T>(item: T | undefined, what: string, { location }: TableMetadata): T {
  if (item !== undefined) return item;
  throw new FatalError(`The metadata of the table at ${location} is damaged: it lacks its ${what}.`);
}

export function currentSchema(metadata: TableMetadata): TableSchema {
  const schema = metadata.schemas.find((each) => each['schema-id'] === metadata['current-schema-id']);
  return found(schema, 'current schema', metadata);
}

export function currentSpec(metadata: TableMetadata): PartitionSpec {
  const spec = metadata['partition-specs'].find((each) => each['spec-id'] === metadata['default-spec-id']);
  return found(spec, 'partition spec', metadata);
}

export function refOf(metadata: TableMetadata, name: string): SnapshotRef | undefined {
  const { refs, 'current-snapshot-id': current } = metadata;
  if (refs && Object.hasOwn(refs, name)) return refs[name];
  return name === 'main' && current && current !== -1
    ? { 'snapshot-id': current, type: 'branch' }
    : undefined;
}

export function headOf(metadata: TableMetadata, branch: string): Snapshot | undefined {
  const id = refOf(metadata, branch)?.['snapshot-id'];
  if (id === undefined) return undefined;
  const head = metadata.snapshots?.find((snapshot) => snapshot['snapshot-id'] === id);
  return found(head, `snapshot ${id}`, metadata);
}

/** A branch's snapshots that have not expired, oldest first. */
export function historyOf(metadata: TableMetadata, branch: string): Snapshot[] {
  const unseen = new Map(metadata.snapshots?.map((snapshot) => [snapshot['snapshot-id'], snapshot]));
  const history: Snapshot[] = [];
  for (let at = headOf(metadata, branch); at; at = unseen.get(at['parent-snapshot-id'] ?? -1)) {
    history.push(at);
    unseen.delete(at['snapshot-id']);
  }
  return history.reverse();
}
