import { quoteName } from '../../sql/postgres/quote.js';
import type { Settings } from '../config.js';
import type { Relation } from '../database.js';
import type { ReadColumn } from './row-decoder.js';

/** A query becomes a subquery, so its own WHERE and ORDER BY do not meet ours. Always aliased `source`. */
export function fromClause(relation: Relation, settings: Settings): string {
  const suffix = settings.mode === 'bulk' ? settings['query.suffix'] : undefined;
  if (relation.kind === 'query') return `(${relation.sql}\n${suffix ?? ''}) source`;
  const table = quoteName(relation.table.schema, relation.table.name);
  return suffix === undefined ? `${table} source` : `(select * from ${table} ${suffix}) source`;
}

/** Qualified, because in ORDER BY a bare name would mean the selected column, after its cast. */
export function columnSql(name: string): string {
  return `source.${quoteName(name)}`;
}

export function describeSql(from: string): string {
  return `select * from ${from} limit 0`;
}

export function selectList(columns: readonly ReadColumn[]): string[] {
  return columns.map(({ name, reader }) => columnSql(name) + (reader.cast ? `::${reader.cast}` : ''));
}
