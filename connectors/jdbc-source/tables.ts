import { didYouMean, FatalError, type Logger } from '../../core/sdk/index.js';
import type { Settings } from './config.js';
import { qualifiedName, type Relation, type Table } from './database.js';
import type { TablePattern } from './setting-syntax.js';

export function matchesPattern(table: Table, { regex }: TablePattern): boolean {
  return regex.test(qualifiedName(table)) || regex.test(`${table.database}.${qualifiedName(table)}`);
}

function hasName(table: Table, name: string): boolean {
  const { database, schema } = table;
  const forms = [[table.name], [schema, table.name], [database, schema, table.name]].map((parts) =>
    parts.filter(Boolean),
  );
  return forms.some((parts) => name === parts.join('.') || name === `"${parts.join('"."')}"`);
}

/** The tables that the config asks for, out of all in its schemas. */
export function selectTables(all: readonly Table[], settings: Settings, log: Logger): Table[] {
  warnOfIdlePatterns(settings, log);
  const included = includedTables(all, settings, log);
  const exclusions = [
    ...settings['table.blacklist'].map((name) => ({
      source: `table.blacklist: "${name}"`,
      tables: all.filter((table) => hasName(table, name)),
    })),
    ...settings['table.exclude.list'].map((pattern) => ({
      source: `table.exclude.list: "${pattern.text}"`,
      tables: all.filter((table) => matchesPattern(table, pattern)),
    })),
  ];
  for (const { source, tables } of exclusions) {
    if (tables.length === 0)
      log.warnOnce(source, `${source} matches no schema.table, so it leaves none out.`);
    for (const table of tables) included.delete(table);
  }
  const selected = all.filter((table) => included.has(table));
  if (selected.length === 0) {
    throw new FatalError(
      'No table is left to read. Check the database in connection.url, schema.pattern or catalog.pattern, table.types and the table lists.',
    );
  }
  checkTopics(selected, settings);
  return selected;
}

function warnOfIdlePatterns(settings: Settings, log: Logger): void {
  const { dialect } = settings['connection.url'];
  for (const [key, heeded, product] of [
    ['schema.pattern', 'postgres', 'PostgreSQL'],
    ['catalog.pattern', 'mysql', 'MySQL'],
  ] as const) {
    if (settings[key] !== undefined && dialect !== heeded)
      log.warnOnce(key, `${key} has no effect: only ${product} heeds it.`);
  }
}

function includedTables(all: readonly Table[], settings: Settings, log: Logger): Set<Table> {
  const wanted = (table: Table): boolean => settings['table.types'].includes(table.type);
  const entries = [
    ...settings['table.whitelist'].map((text) => ({
      key: 'table.whitelist',
      text,
      plainName: true,
      matches: all.filter((table) => hasName(table, text)),
    })),
    ...settings['table.include.list'].map((pattern) => {
      const plainName = /^[\p{L}\d_ .\\-]+$/u.test(pattern.text);
      const matches = all.filter(
        (table) => matchesPattern(table, pattern) || (plainName && table.name === pattern.text),
      );
      return { key: 'table.include.list', text: pattern.text, plainName, matches };
    }),
  ];
  if (entries.length === 0) return new Set(all.filter(wanted));

  const included = new Set(entries.flatMap(({ matches }) => matches.filter(wanted)));
  for (const { key, text, plainName, matches } of entries) {
    if (matches.some(wanted)) continue;
    const message = `${whyUnmatched(text, matches[0], all, settings)} (${key})`;
    // A real pattern may be there for tables yet to come.
    if (plainName || included.size === 0) throw new FatalError(message);
    log.warnOnce(message, message);
  }
  return included;
}

function whyUnmatched(
  text: string,
  other: Table | undefined,
  all: readonly Table[],
  settings: Settings,
): string {
  if (other)
    return `"${qualifiedName(other)}" is a ${other.type}. Add ${other.type} to table.types to read it.`;
  const database = all[0]?.database;
  const schemas = settings['schema.pattern'] ? ` under schema.pattern "${settings['schema.pattern']}"` : '';
  const names = all.flatMap((table) => [table.name, qualifiedName(table)]);
  return `No table in ${database ? `database "${database}"` : 'the database'}${schemas} matches "${text}".${didYouMean(text, names)}`;
}

function checkTopics(tables: readonly Table[], settings: Settings): void {
  const owners = new Map<string, Table>();
  for (const table of tables) {
    const topic = topicOf({ kind: 'table', table }, settings);
    const owner = owners.get(topic);
    if (owner) {
      const cure = owner.name === table.name ? 'Set topic.naming=schema.table, or leave' : 'Leave';
      throw new FatalError(
        `Tables "${qualifiedName(owner)}" and "${qualifiedName(table)}" would share the topic "${topic}". ` +
          `${cure} one of them out of the table list.`,
      );
    }
    owners.set(topic, table);
  }
}

/** A character that a topic's name cannot hold becomes an underscore. */
export function topicOf(relation: Relation, settings: Settings): string {
  if (relation.kind === 'query') return settings['topic.prefix'];
  const name = settings['topic.naming'] === 'table' ? relation.table.name : qualifiedName(relation.table);
  return settings['topic.prefix'] + name.replace(/[^\w.-]/gu, '_');
}
