import {
  BadRecordError,
  logicalType,
  type PreviewOutcome,
  type Schema,
  type SinkPreview,
  type SinkRecord,
  type StoredRecord,
  stringifyJson,
  type Value,
} from '../../../core/sdk/index.js';
import { checkedRows, type Part } from '../files/contents.js';
import type { Lake } from '../lake.js';
import { keyOf, type LeftOut, type Placement, type Router } from '../router.js';
import { ANY_JSON, ONLY_NULL } from '../schema/untyped.js';

const SKIPPED = {
  'tombstones skipped': 'It is a tombstone, and behavior.on.null.values is ignore.',
  'events with no row skipped': 'It is a change event that has no row.',
};

interface SampleFile {
  readonly place: Placement;
  readonly partition: number;
  readonly rows: { readonly stored: StoredRecord; readonly row: Value }[];
}

/** The files that these records would make if one commit held just them. */
export function previewFiles(
  { store, layout }: Lake,
  router: Router,
  records: readonly SinkRecord[],
): SinkPreview {
  const outcomes = new Map<StoredRecord, PreviewOutcome>();
  const leftOut: LeftOut = {
    skip: ({ stored }, reason) => void outcomes.set(stored, { skipped: SKIPPED[reason] }),
    refuse({ stored }, error) {
      if (!(error instanceof BadRecordError)) throw error;
      outcomes.set(stored, { refused: error.message });
    },
  };

  const files = new Map<string, SampleFile>();
  const rows = router.rowsOf(records, leftOut);
  router.observe(rows);
  for (const record of rows) {
    try {
      const { origin, stored } = record;
      const place = router.place(record, router.timeOf(record));
      const [row = null] = checkedRows(record, place.shape);
      const key = `${origin.topic} ${origin.partition} ${keyOf(place)}`;
      const file = files.get(key) ?? { place, partition: origin.partition, rows: [] };
      files.set(key, file);
      file.rows.push({ stored, row });
    } catch (error) {
      leftOut.refuse(record, error);
    }
  }

  const targets = [...files.values()].flatMap(({ place, partition, rows }) => {
    const offsets = rows.map(({ stored }) => Math.max(0, stored.offset));
    const range = {
      ...place,
      partition,
      firstOffset: Math.min(...offsets),
      lastOffset: Math.max(...offsets),
    };
    const parts = place.shape.parts.map((part) => ({
      kind: 'file',
      name: store.describe(layout.dataFile(range, [], part.extension)),
      definition: definitionOf(part),
    }));
    for (const { stored, row } of rows)
      outcomes.set(stored, { action: 'append', target: parts[0]?.name ?? '', content: stringifyJson(row) });
    return parts;
  });
  return { targets, outcomes: records.flatMap(({ stored }) => outcomes.get(stored) ?? []) };
}

/** A line for each column. */
function definitionOf({ schema, format }: Part): string | undefined {
  if (schema === ANY_JSON && !format.needsSchema) return undefined;
  if (schema.type !== 'struct') return typeOf(schema);
  return schema.fields.map((field) => `${field.name}: ${typeOf(field.schema)}`).join('\n');
}

function typeOf(schema: Schema): string {
  if (schema === ANY_JSON) return 'JSON text';
  if (schema === ONLY_NULL) return 'null';
  return `${bareTypeOf(schema)}${schema.optional ? '' : ' not null'}`;
}

function bareTypeOf(schema: Schema): string {
  if (schema.type === 'array') return `list<${typeOf(schema.items)}>`;
  if (schema.type === 'map') return `map<${typeOf(schema.keys)}, ${typeOf(schema.values)}>`;
  if (schema.type === 'struct')
    return `struct<${schema.fields.map((field) => `${field.name}: ${typeOf(field.schema)}`).join(', ')}>`;
  const logical = logicalType(schema);
  if (logical?.kind === 'decimal') return `decimal(scale ${logical.scale})`;
  return logical && 'unit' in logical ? `${logical.kind}(${logical.unit})` : (logical?.kind ?? schema.type);
}
