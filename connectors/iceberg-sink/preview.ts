import {
  BadRecordError,
  type PreviewOutcome,
  type PreviewTarget,
  type SinkPreview,
  type SinkRecord,
  stringifyJson,
  type Struct,
} from '../../core/sdk/index.js';
import type { Catalog } from './catalog/catalog.js';
import { firstMetadata } from './catalog/next-metadata.js';
import type { Settings } from './config.js';
import { byTable, router } from './routing.js';
import { type Fitted, Fitting } from './schema/fitting.js';
import { columnsOf, nameOfType } from './schema/types.js';
import { currentSchema, currentSpec, type TableMetadata } from './table/metadata.js';
import { Layout } from './write/layout.js';
import { missingTable, newTable, noColumns } from './write/target.js';

export async function preview(
  catalog: Catalog,
  settings: Settings,
  records: readonly SinkRecord[],
): Promise<SinkPreview> {
  const refused = new Map<SinkRecord, BadRecordError>();
  const written = new Map<SinkRecord, { tables: string[]; row: Struct }>();
  const targets: PreviewTarget[] = [];
  for (const [name, routed] of byTable(records, router(settings), refused).tables) {
    const { rows, metadata, exists } = await plan(catalog, settings, name, routed);
    const layout = metadata && new Layout(name, metadata, settings);
    const files = new Set<string>();
    routed.forEach((record, at) => {
      const row = rows[at];
      if (row instanceof BadRecordError) refused.set(record, row);
      else if (row && layout) {
        const before = written.get(record);
        written.set(record, { tables: [...(before?.tables ?? []), name], row: before?.row ?? row });
        files.add(layout.locationFor(row, '<unique>'));
      }
    });
    targets.push({ kind: 'table', name, exists, ...(metadata && { definition: definitionOf(metadata) }) });
    for (const file of files) targets.push({ kind: 'file', name: file });
  }

  const outcomes = records.map((record): PreviewOutcome => {
    const [error, result] = [refused.get(record), written.get(record)];
    if (error) return { refused: error.message };
    if (result)
      return { action: 'append', target: result.tables.join(', '), content: stringifyJson(result.row) };
    return {
      skipped:
        record.value === null
          ? 'It is a tombstone.'
          : 'Its route field is absent, or matches no route-regex.',
    };
  });
  return { targets, outcomes };
}

/** The rows, and the table as it would be once it had been made or changed for them. */
async function plan(
  catalog: Catalog,
  settings: Settings,
  name: string,
  records: readonly SinkRecord[],
): Promise<{ rows: Fitted[]; exists: boolean; metadata?: TableMetadata }> {
  const table = await catalog.load(name);
  if (!table && !settings['iceberg.tables.auto-create-enabled'])
    return { exists: false, rows: records.map(() => new BadRecordError(missingTable(name))) };
  const fitting = new Fitting(settings, name, table?.metadata, () => undefined);
  const rows = fitting.fit(records);
  const { schema } = fitting.draft;
  if (table) return { exists: true, rows, metadata: { ...table.metadata, schemas: [schema] } };
  if (schema.fields.length === 0) return { exists: false, rows: rows.map(noColumns) };
  return {
    exists: false,
    rows,
    metadata: firstMetadata(catalog.locationOf(name), newTable(settings, name, schema)),
  };
}

function definitionOf(metadata: TableMetadata): string {
  const columns = columnsOf(currentSchema(metadata));
  const terms = currentSpec(metadata).fields.map(({ transform, 'source-id': source }) => {
    const column = columns.find(({ id }) => id === source)?.path.join('.');
    return transform === 'identity' ? column : `${transform}(${column})`;
  });
  const lines = columns.map(
    ({ path, name, type, required }) =>
      `${'  '.repeat(path.length - 1)}${name}: ${nameOfType(type)}${required ? ', required' : ''}`,
  );
  return [...lines, ...(terms.length > 0 ? [`partitioned by ${terms.join(', ')}`] : [])].join('\n');
}
