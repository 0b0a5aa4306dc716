import type { TableId } from '../../cdc/table.js';
import { Alteration } from './alter.js';
import type { TableDefinition } from './definition.js';
import { Phrase } from './phrase.js';
import { readKeyParts, readOptions, readTable } from './table.js';
import { type Dialect, tokenize } from './tokens.js';

/**
 * What a logged statement does. Only its names are read at first, which is enough for a table that is not captured.
 * `define` and `apply` read the rest, and may throw Unreadable.
 */
export type Statement =
  | {
      readonly kind: 'create';
      readonly table: TableId;
      readonly ifAbsent: boolean;
      readonly like: TableId | undefined;
      /** CREATE ... SELECT as a statement, whose rows are not in the log. */
      readonly selects: boolean;
      readonly define: (databaseCharset: string | undefined) => TableDefinition;
    }
  | {
      readonly kind: 'alter';
      readonly table: TableId;
      readonly renameTo: TableId | undefined;
      /** Tables that gain or lose rows with no event for each, as when a partition is dropped. */
      readonly emptied: readonly TableId[];
      readonly apply: (old: TableDefinition, databaseCharset: string | undefined) => TableDefinition;
    }
  | { readonly kind: 'rename'; readonly pairs: readonly (readonly [TableId, TableId])[] }
  | { readonly kind: 'drop'; readonly tables: readonly TableId[] }
  | { readonly kind: 'truncate'; readonly table: TableId }
  | {
      readonly kind: 'database';
      readonly action: 'create' | 'create if absent' | 'replace' | 'alter' | 'drop';
      readonly name: string;
      readonly charset: string | undefined;
    }
  /** A change to rows. Undefined tables: it calls a function, which may write to any. */
  | { readonly kind: 'write'; readonly tables: readonly TableId[] | undefined }
  | { readonly kind: 'other' };

const OTHER: Statement = { kind: 'other' };
const MOVES_ROWS = [
  'drop partition',
  'truncate partition',
  'exchange partition',
  'convert partition',
  'convert table',
  'discard',
  'import',
];

export function readStatement(sql: string, database: string, dialect: Dialect): Statement {
  const phrase = new Phrase(tokenize(sql, dialect), dialect);
  if (phrase.take('set statement')) phrase.seek('for');
  const verb = phrase.take('create or replace', 'create', 'alter', 'drop', 'rename', 'truncate');
  if (!verb) return readWrite(phrase, database);
  if (verb === 'truncate') {
    phrase.take('table');
    return { kind: 'truncate', table: tableName(phrase, database) };
  }
  while (phrase.take('online', 'offline', 'ignore'));
  if (phrase.take('database', 'schema')) return readDatabase(verb, phrase, database);
  const unique = phrase.take('unique', 'fulltext', 'spatial', 'vector') === 'unique';
  if (phrase.take('index')) return readIndex(verb, unique, phrase, database);
  if (!phrase.take('table', 'tables', ...(verb === 'drop' ? ['sequence'] : []))) return OTHER;
  const isConditional = phrase.take('if not exists', 'if exists') !== undefined;
  if (verb === 'drop')
    return { kind: 'drop', tables: phrase.split().map((part) => tableName(part, database)) };
  if (verb === 'rename') {
    const pairs = phrase.split().map((part) => {
      const from = tableName(part, database);
      part.seek('to');
      return [from, tableName(part, database)] as const;
    });
    return { kind: 'rename', pairs };
  }
  const table = tableName(phrase, database);
  if (verb === 'alter') return readAlter(table, phrase, database);
  const inner = phrase.rest().group() ?? phrase.rest();
  const like = inner.take('like') ? tableName(inner, database) : undefined;
  const selects = !like && hasQuery(phrase.rest());
  return {
    kind: 'create',
    table,
    ifAbsent: isConditional,
    like,
    selects,
    define: (charset) => readTable(phrase.rest(), charset),
  };
}

/** The tables whose definitions a statement may change. A table with no name stands for all of its database. */
export function redefinedBy(statement: Statement): TableId[] {
  switch (statement.kind) {
    case 'create':
      // MySQL logs it even where the table exists. Where it does not, whatever removed an earlier one counts.
      return statement.ifAbsent ? [] : [statement.table];
    case 'alter':
      return [statement.table, statement.renameTo ?? statement.table];
    case 'rename':
      return statement.pairs.flat();
    case 'drop':
      return [...statement.tables];
    case 'database':
      return statement.action === 'drop' || statement.action === 'replace'
        ? [{ namespace: statement.name, name: '' }]
        : [];
    default:
      return [];
  }
}

function tableName(phrase: Phrase, database: string): TableId {
  const first = phrase.take('.') ? undefined : phrase.name();
  const [namespace, name] =
    first === undefined || phrase.take('.') ? [first ?? database, phrase.name()] : [database, first];
  return { namespace: folded(namespace, phrase), name: folded(name, phrase) };
}

function folded(name: string, { dialect }: Phrase): string {
  return dialect.lowerCaseNames ? name.toLowerCase() : name;
}

function hasQuery(phrase: Phrase): boolean {
  while (!phrase.isDone) {
    if (phrase.sees('select', 'table', 'values')) return true;
    const inner = phrase.group();
    if (inner?.sees('select', 'with')) return true;
    if (!inner) phrase.next();
  }
  return false;
}

function readDatabase(verb: string, phrase: Phrase, current: string): Statement {
  const isConditional = phrase.take('if not exists', 'if exists') !== undefined;
  const isUnnamed =
    verb === 'alter' &&
    phrase.sees(
      'default',
      'character set',
      'char set',
      'charset',
      'collate',
      'read only',
      'encryption =',
      'comment =',
    );
  const name = folded(isUnnamed ? current : phrase.name(), phrase);
  const created = verb === 'create or replace' ? 'replace' : isConditional ? 'create if absent' : 'create';
  const action = verb === 'alter' || verb === 'drop' ? verb : created;
  return { kind: 'database', action, name, charset: readOptions(phrase).charset };
}

function readIndex(verb: string, unique: boolean, phrase: Phrase, database: string): Statement {
  const isConditional = phrase.take('if not exists', 'if exists') !== undefined;
  const name = phrase.name();
  phrase.seek('on');
  const table = tableName(phrase, database);
  const apply = (old: TableDefinition): TableDefinition => {
    const alteration = new Alteration(old, phrase.dialect);
    if (verb !== 'create') alteration.dropIndex(name, verb === 'drop' && !isConditional);
    if (verb !== 'drop')
      alteration.addIndex({ name, unique, columns: readKeyParts(phrase.rest()) }, isConditional);
    return alteration.result(undefined);
  };
  return { kind: 'alter', table, renameTo: undefined, emptied: [], apply };
}

function readAlter(table: TableId, phrase: Phrase, database: string): Statement {
  if (phrase.take('nowait', 'wait') === 'wait') phrase.next();
  let renameTo: TableId | undefined;
  const emptied: TableId[] = [];
  for (const clause of phrase.split()) {
    if (clause.sees(...MOVES_ROWS))
      emptied.push(table, ...(clause.seek('table') ? [tableName(clause, database)] : []));
    else if (clause.take('rename') && !clause.sees('column', 'index', 'key')) {
      clause.take('to', 'as', '=');
      renameTo = tableName(clause, database);
    }
  }
  const apply = (old: TableDefinition, databaseCharset: string | undefined): TableDefinition => {
    if (emptied.length > 0) return old;
    const alteration = new Alteration(old, phrase.dialect);
    for (const clause of phrase.split()) alteration.read(clause);
    return alteration.result(databaseCharset);
  };
  return { kind: 'alter', table, renameTo, emptied, apply };
}

function readWrite(phrase: Phrase, database: string): Statement {
  const verb = phrase.sees('with', 'analyze')
    ? phrase.seek('update', 'delete', 'insert', 'replace')
    : phrase.take('insert', 'replace', 'load', 'update', 'delete', 'select', 'do');
  if (verb === undefined || phrase.sees('histogram')) return OTHER;
  if (verb === 'select' || verb === 'do') return { kind: 'write', tables: undefined };
  if (verb === 'update' || verb === 'delete')
    return { kind: 'write', tables: namesBefore(verb === 'update' ? 'set' : 'where', phrase, database) };
  if (verb === 'load' && !phrase.seek('into table')) return OTHER;
  while (phrase.take('low_priority', 'high_priority', 'delayed', 'ignore', 'into'));
  return { kind: 'write', tables: [tableName(phrase, database)] };
}

/** Any table of a join may be the one written, so each counts. */
function namesBefore(end: string, phrase: Phrase, database: string): TableId[] {
  const tables: TableId[] = [];
  let isExpected = true;
  while (!phrase.isDone && !phrase.sees(end, 'order by', 'returning')) {
    const inner = phrase.group();
    if (inner && isExpected && !inner.sees('select')) tables.push(...namesBefore(end, inner, database));
    if (inner) isExpected = false;
    else if (phrase.take('from', 'using', 'join', 'straight_join', ',')) isExpected = true;
    else if (phrase.take('low_priority', 'quick', 'ignore')) continue;
    else if (!isExpected) phrase.next();
    else {
      // DELETE t.* FROM ... names the table again after FROM.
      if (phrase.peek(2)?.text !== '*') tables.push(tableName(phrase, database));
      isExpected = false;
    }
  }
  return tables;
}
