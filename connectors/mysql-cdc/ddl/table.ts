import { readColumn } from './column.js';
import { inCharset, readCharset } from './data-type.js';
import { type IndexDefinition, PRIMARY, sameName, type TableDefinition } from './definition.js';
import { type Phrase, Unreadable } from './phrase.js';

export type TableOptions = Partial<Pick<TableDefinition, 'charset' | 'comment' | 'special'>>;

const CONSTRAINTS = ['primary', 'unique', 'foreign', 'check'];

/** Reads what follows the table's name in CREATE TABLE. */
export function readTable(phrase: Phrase, databaseCharset: string | undefined): TableDefinition {
  const parts = phrase.group()?.split() ?? [];
  const { charset = 'default', ...options } = readOptions(phrase);
  const own = resolveCharset(charset, databaseCharset);
  const columns = [];
  const indexes = [];
  for (const part of parts) {
    if (isConstraint(part)) {
      indexes.push(...readConstraint(part).indexes);
      continue;
    }
    const clause = readColumn(part);
    columns.push(inCharset(clause.column, own, phrase.dialect));
    indexes.push(...clause.indexes);
    if (clause.isVersioned) options.special = 'versioned';
  }
  return settled({ charset: own, ...options, columns, indexes });
}

export function resolveCharset(charset: string, databaseCharset: string | undefined): string {
  const resolved = charset === 'default' ? databaseCharset : charset;
  if (resolved === undefined) throw new Unreadable("its database's character set is not known");
  return resolved;
}

/** Of a table or a database. The character set may be `default`. */
export function readOptions(phrase: Phrase): { -readonly [K in keyof TableOptions]: TableOptions[K] } {
  const options: ReturnType<typeof readOptions> = {};
  while (!phrase.isDone && !phrase.sees('partition by')) {
    const charset = readCharset(phrase);
    if (charset !== undefined) {
      if (charset !== null) options.charset = charset;
    } else if (phrase.take('comment =', 'comment')) options.comment = phrase.name() || undefined;
    else if (phrase.take('with system versioning')) options.special = 'versioned';
    else if (!phrase.take('sequence =')) phrase.next();
    else if (phrase.next().text === '1') options.special = 'sequence';
  }
  return options;
}

export function isConstraint(phrase: Phrase): boolean {
  if (phrase.sees('constraint', 'key', 'index', 'fulltext', 'spatial', 'period for', ...CONSTRAINTS))
    return true;
  return (
    phrase.sees('vector index', 'vector key') || (phrase.sees('vector') && phrase.peek(1)?.kind === 'group')
  );
}

/** Gives no index for a check, a period or a foreign key. */
export function readConstraint(phrase: Phrase): { indexes: IndexDefinition[]; ifAbsent: boolean } {
  let name = '';
  if (phrase.take('constraint if not exists', 'constraint') && !phrase.sees(...CONSTRAINTS))
    name = phrase.name();
  if (phrase.sees('foreign', 'check', 'period')) return { indexes: [], ifAbsent: false };
  const kind = phrase.take('primary', 'unique', 'fulltext', 'spatial', 'vector');
  phrase.take('key', 'index');
  const ifAbsent = phrase.take('if not exists') !== undefined;
  if (phrase.peek()?.kind !== 'group' && !phrase.sees('using')) name = phrase.name();
  const index = {
    name: kind === 'primary' ? PRIMARY : name,
    columns: readKeyParts(phrase),
    unique: kind === 'primary' || kind === 'unique',
  };
  return { indexes: [index], ifAbsent };
}

export function readKeyParts(phrase: Phrase): string[] {
  while (phrase.peek()?.kind !== 'group') phrase.next();
  return (phrase.group()?.split() ?? []).map((part) => (part.group() ? '' : part.name()));
}

/** Does what the server does last: names the indexes, and makes the primary key's columns required. */
export function settled(table: TableDefinition): TableDefinition {
  if (table.columns.length === 0) throw new Unreadable('it lists no column');
  const indexes: IndexDefinition[] = [];
  for (const index of table.indexes) {
    const columns = index.columns.map(
      (name) => table.columns.find((column) => sameName(column.name, name))?.name ?? '',
    );
    const stem = columns[0] || 'functional_index';
    const isTaken = (name: string): boolean =>
      sameName(name, PRIMARY) || indexes.some((other) => sameName(other.name, name));
    let { name } = index;
    if (name === '') {
      name = stem;
      for (let suffix = 2; isTaken(name); suffix++) name = `${stem}_${suffix}`;
    }
    indexes.push({ ...index, name, columns });
  }
  const key = indexes.find(({ name }) => name === PRIMARY)?.columns ?? [];
  const columns = table.columns.map((column) =>
    key.includes(column.name) ? { ...column, nullable: false } : column,
  );
  return { ...table, columns, indexes };
}
