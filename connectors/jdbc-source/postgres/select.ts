import { quoteName } from '../../sql/postgres/quote.js';
import type { ReadColumn } from './row-decoder.js';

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
