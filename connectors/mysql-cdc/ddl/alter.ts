import { type ColumnClause, readColumn, readDefault } from './column.js';
import { converted, holdsText, inCharset } from './data-type.js';
import {
  type ColumnDefinition,
  type IndexDefinition,
  PRIMARY,
  rowKeys,
  sameName,
  type TableDefinition,
} from './definition.js';
import { type Phrase, Unreadable } from './phrase.js';
import {
  isConstraint,
  readConstraint,
  readOptions,
  resolveCharset,
  settled,
  type TableOptions,
} from './table.js';
import type { Dialect } from './tokens.js';

/**
 * One ALTER TABLE. The server does not run its clauses in turn: each that names a column or index means the one of
 * the old table, so `CHANGE a b, CHANGE b a` is a swap. Only FIRST and AFTER are taken in order, by the new names.
 */
export class Alteration {
  readonly #old: TableDefinition;
  readonly #dialect: Dialect;
  /** What becomes of old columns. Null is dropped. */
  readonly #fates = new Map<ColumnDefinition, ColumnDefinition | null>();
  readonly #indexFates = new Map<IndexDefinition, IndexDefinition | null>();
  /** Columns that are added or redefined. */
  readonly #clauses: ColumnClause[] = [];
  readonly #newIndexes: IndexDefinition[] = [];
  #options: TableOptions = {};
  #convertTo: string | undefined;

  constructor(old: TableDefinition, dialect: Dialect) {
    this.#old = old;
    this.#dialect = dialect;
  }

  read(clause: Phrase): void {
    if (clause.take('add')) this.#add(clause);
    else if (clause.take('drop')) this.#drop(clause);
    else if (clause.sees('change', 'modify')) this.#redefine(clause);
    else if (clause.take('rename')) this.#rename(clause);
    else if (clause.take('alter')) this.#setDefault(clause);
    else if (clause.take('convert to')) this.#convertTo = readOptions(clause).charset;
    else if (!clause.sees('order by')) this.#options = { ...this.#options, ...readOptions(clause) };
  }

  addIndex(index: IndexDefinition, ifAbsent: boolean): void {
    const name = index.name || (index.columns[0] ?? '');
    if (!ifAbsent || !this.#index(name)) this.#newIndexes.push(index);
  }

  dropIndex(name: string, mustExist: boolean): void {
    const index = this.#index(name);
    if (index) this.#indexFates.set(index, null);
    // The server may have given an index another name than we did. That matters only if it could be the table's key.
    else if (mustExist && (rowKeys(this.#old)[0]?.name ?? PRIMARY) !== PRIMARY)
      throw new Unreadable(`the index ${name} is not known`);
  }

  result(databaseCharset: string | undefined): TableDefinition {
    const charset = resolveCharset(
      this.#options.charset ?? this.#convertTo ?? this.#old.charset,
      databaseCharset,
    );
    const target = this.#convertTo && resolveCharset(this.#convertTo, databaseCharset);
    const columns = this.#arranged().map((column) => {
      if (!this.#clauses.some((clause) => clause.column === column))
        return target ? converted(column, target, this.#dialect) : column;
      if (target && (column.charset ?? target) !== target)
        throw new Unreadable('it gives a column two character sets');
      const isConverted = target && holdsText(column);
      return inCharset(isConverted ? { ...column, charset: target } : column, charset, this.#dialect);
    });
    const kept = this.#old.indexes.flatMap((old) => {
      const index = this.#indexFates.has(old) ? this.#indexFates.get(old) : old;
      const names = old.columns.flatMap((name) => this.#newName(name, columns) ?? []);
      return index && names.length > 0 ? { ...index, columns: names } : [];
    });
    return settled({
      ...this.#old,
      ...this.#options,
      charset,
      columns,
      indexes: [...kept, ...this.#newIndexes],
    });
  }

  #arranged(): ColumnDefinition[] {
    const columns = this.#old.columns.flatMap((old) =>
      this.#fates.has(old) ? (this.#fates.get(old) ?? []) : old,
    );
    for (const { column, after } of this.#clauses) {
      const at = columns.indexOf(column);
      if (at >= 0 && after === undefined) continue;
      if (at >= 0) columns.splice(at, 1);
      const before = typeof after === 'string' ? columns.findIndex(({ name }) => sameName(name, after)) : -1;
      if (typeof after === 'string' && before < 0) throw new Unreadable(`the column ${after} is not known`);
      columns.splice(after === undefined ? columns.length : before + 1, 0, column);
    }
    if (new Set(columns.map(({ name }) => name.toLowerCase())).size < columns.length)
      throw new Unreadable('it would give two columns one name');
    return columns;
  }

  /** An index keeps a column that is dropped and added again by one statement. */
  #newName(name: string, columns: readonly ColumnDefinition[]): string | undefined {
    const old = this.#old.columns.find((column) => column.name === name);
    const fate = old && this.#fates.get(old);
    if (fate !== null) return fate?.name ?? name;
    const redefined = [...this.#fates.values()].map((column) => column?.name);
    return columns.find((column) => sameName(column.name, name) && !redefined.includes(column.name))?.name;
  }

  #add(clause: Phrase): void {
    if (clause.sees('partition')) return;
    if (clause.take('system versioning'))
      return void (this.#options = { ...this.#options, special: 'versioned' });
    const isColumn = clause.take('column') !== undefined;
    const ifAbsent = clause.take('if not exists') !== undefined;
    const list = clause.group()?.split();
    for (const part of list ?? [clause]) {
      if ((list ?? !isColumn) && isConstraint(part)) {
        const constraint = readConstraint(part);
        for (const index of constraint.indexes) this.addIndex(index, constraint.ifAbsent);
        continue;
      }
      const added = readColumn(part);
      const taken = [...this.#old.columns, ...this.#clauses.map(({ column }) => column)];
      if (!ifAbsent || !taken.some(({ name }) => sameName(name, added.column.name)))
        this.#define(added, ifAbsent);
      else if (added.indexes.length > 0) throw new Unreadable('it may add an index without its column');
    }
  }

  /** MariaDB takes a column's IF EXISTS or IF NOT EXISTS as IF NOT EXISTS for its index. */
  #define(clause: ColumnClause, isConditional: boolean): void {
    this.#clauses.push(clause);
    for (const index of clause.indexes) this.addIndex(index, isConditional);
    if (clause.isVersioned) this.#options = { ...this.#options, special: 'versioned' };
  }

  #drop(clause: Phrase): void {
    if (clause.sees('partition', 'foreign key', 'check', 'period for', 'period if')) return;
    if (clause.sees('system versioning')) throw new Unreadable('it drops hidden columns');
    if (clause.take('primary key')) return this.dropIndex(PRIMARY, true);
    const kind = clause.take('index', 'key', 'constraint', 'column') ?? 'column';
    if (kind === 'column') {
      const old = this.#column(clause);
      if (old) this.#fates.set(old, null);
      return;
    }
    const mustExist = !clause.take('if exists') && kind !== 'constraint';
    const name = clause.name();
    if (kind !== 'constraint' || this.#index(name)?.unique) this.dropIndex(name, mustExist);
  }

  #redefine(clause: Phrase): void {
    const keepsName = clause.take('change', 'modify') === 'modify';
    clause.take('column');
    const isConditional = clause.sees('if exists');
    const old = this.#column(keepsName ? clause.rest() : clause);
    if (!old) return;
    clause.take('if exists');
    const changed = readColumn(clause);
    this.#fates.set(old, changed.column);
    this.#define(changed, isConditional);
  }

  #rename(clause: Phrase): void {
    if (clause.take('column')) {
      const old = this.#column(clause);
      clause.take('to');
      if (old) this.#fates.set(old, { ...old, name: clause.name() });
    } else if (clause.take('index', 'key')) {
      clause.take('if exists');
      const old = this.#index(clause.name());
      clause.take('to');
      if (old) this.#indexFates.set(old, { ...old, name: clause.name() });
    }
  }

  #setDefault(clause: Phrase): void {
    if (clause.sees('index', 'key', 'check', 'constraint')) return;
    clause.take('column');
    const old = this.#column(clause);
    const action = clause.take('set default', 'drop default');
    if (old && action)
      this.#fates.set(old, { ...old, default: action === 'set default' ? readDefault(clause) : undefined });
  }

  /** Undefined for a column that is absent under IF EXISTS. */
  #column(clause: Phrase): ColumnDefinition | undefined {
    const mayBeAbsent = clause.take('if exists') !== undefined;
    const name = clause.name();
    const column = this.#old.columns.find((each) => sameName(each.name, name));
    if (column ? this.#fates.has(column) : !mayBeAbsent)
      throw new Unreadable(`the column ${name} is not known`);
    return column;
  }

  #index(name: string): IndexDefinition | undefined {
    return this.#old.indexes.find((index) => sameName(index.name, name) && !this.#indexFates.has(index));
  }
}
