import { oneStatement } from '../sql/statement.js';
import type { Settings } from './config.js';
import type { Relation } from './database.js';
import { limitIn } from './setting-syntax.js';

type SqlSettings = Pick<Settings, 'connection.url' | 'query' | 'query.suffix'>;

export function userSql(settings: SqlSettings, key: 'query' | 'query.suffix'): string | undefined {
  const text = settings[key];
  return text === undefined ? undefined : oneStatement(text, settings['connection.url'].dialect);
}

/** How many rows `query.suffix` allows a statement of a cursor. */
export function pageRows(settings: Settings): number | undefined {
  return limitIn(userSql(settings, 'query.suffix') ?? '');
}

/** Quotes a table's schema, which may be empty, and its name. */
export type QuoteTable = (schema: string, name: string) => string;

/** The SELECT of all that the config asks for. */
export function wholeSelect(relation: Relation, settings: Settings, quote: QuoteTable): string {
  const suffix = settings.mode === 'bulk' ? userSql(settings, 'query.suffix') : undefined;
  const select =
    relation.kind === 'query'
      ? relation.sql
      : `select * from ${quote(relation.table.schema, relation.table.name)}`;
  return `${select}\n${suffix ?? ''}`;
}

/** A query becomes a subquery, so its own WHERE and ORDER BY do not meet ours. Always aliased `source`. */
export function fromClause(relation: Relation, settings: Settings, quote: QuoteTable): string {
  const suffixed = settings.mode === 'bulk' && settings['query.suffix'] !== undefined;
  if (relation.kind === 'query' || suffixed) return `(${wholeSelect(relation, settings, quote)}) source`;
  return `${quote(relation.table.schema, relation.table.name)} source`;
}
