import { randomUUID } from 'node:crypto';
import { highestId } from '../schema/types.js';
import type { TableMetadata } from '../table/metadata.js';
import { tableProperties } from '../table/properties.js';
import type { NewTable, Table, Update } from './catalog.js';

export function firstMetadata(location: string, table: NewTable): TableMetadata {
  return {
    'format-version': 2,
    'table-uuid': randomUUID(),
    location,
    'last-sequence-number': 0,
    'last-updated-ms': Date.now(),
    'last-column-id': highestId(table.schema),
    'current-schema-id': 0,
    schemas: [{ ...table.schema, 'schema-id': 0 }],
    'default-spec-id': 0,
    'partition-specs': [{ 'spec-id': 0, fields: table.partitionFields }],
    'last-partition-id': 999 + table.partitionFields.length,
    'default-sort-order-id': 0,
    'sort-orders': [{ 'order-id': 0, fields: [] }],
    properties: table.properties,
    'current-snapshot-id': -1,
    refs: {},
    snapshots: [],
    'snapshot-log': [],
    'metadata-log': [],
  };
}

/** What a catalog server would make of the updates. Members that are not known here are carried over. */
export function nextMetadata(
  { metadata, metadataLocation }: Table,
  updates: readonly Update[],
): TableMetadata {
  const previous = { 'timestamp-ms': metadata['last-updated-ms'], 'metadata-file': metadataLocation };
  const kept = Math.max(1, tableProperties(metadata.properties).previousVersions);
  const start = {
    ...metadata,
    // Readers refuse logs that run backwards, as they would after a writer with a faster clock.
    'last-updated-ms': Math.max(Date.now(), metadata['last-updated-ms']),
    'metadata-log': [...(metadata['metadata-log'] ?? []), previous].slice(-kept),
  };
  return updates.reduce(apply, start);
}

function apply(metadata: TableMetadata, update: Update): TableMetadata {
  const { schemas, snapshots = [], 'snapshot-log': log = [] } = metadata;
  switch (update.action) {
    case 'add-schema':
      return {
        ...metadata,
        schemas: [...schemas, update.schema],
        'last-column-id': update['last-column-id'],
      };
    case 'set-current-schema':
      return { ...metadata, 'current-schema-id': schemas.at(-1)?.['schema-id'] ?? 0 };
    case 'set-properties':
      return { ...metadata, properties: { ...metadata.properties, ...update.updates } };
    case 'add-snapshot':
      return {
        ...metadata,
        snapshots: [...snapshots, update.snapshot],
        'last-sequence-number': update.snapshot['sequence-number'] ?? 0,
      };
    case 'set-snapshot-ref': {
      const { 'ref-name': name, 'snapshot-id': id, type } = update;
      const refs = { ...metadata.refs, [name]: { ...metadata.refs?.[name], 'snapshot-id': id, type } };
      if (name !== 'main') return { ...metadata, refs };
      const entry = { 'timestamp-ms': metadata['last-updated-ms'], 'snapshot-id': id };
      return { ...metadata, refs, 'current-snapshot-id': id, 'snapshot-log': [...log, entry] };
    }
    case 'remove-snapshots': {
      const isGone = (entry: { 'snapshot-id': number | bigint }): boolean =>
        update['snapshot-ids'].includes(entry['snapshot-id']);
      const { statistics, 'partition-statistics': ofPartitions } = metadata;
      return {
        ...metadata,
        snapshots: snapshots.filter((snapshot) => !isGone(snapshot)),
        // With a hole in the log, a query for that time would get an earlier snapshot.
        'snapshot-log': log.slice(log.findLastIndex(isGone) + 1),
        ...(statistics && { statistics: statistics.filter((file) => !isGone(file)) }),
        ...(ofPartitions && { 'partition-statistics': ofPartitions.filter((file) => !isGone(file)) }),
      };
    }
  }
}
