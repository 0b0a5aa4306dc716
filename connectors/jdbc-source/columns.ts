import { didYouMean, FatalError } from '../../core/sdk/index.js';
import type { Settings } from './config.js';
import { labelOf, type Column, type Relation } from './database.js';
import { matchesPattern } from './tables.js';

/** Finds the columns that a config names among those that a relation has. */
export class ColumnChooser {
  readonly #relation: Relation;
  readonly #label: string;
  readonly #columns: readonly Column[];
  readonly #settings: Settings;

  constructor(relation: Relation, columns: readonly Column[], settings: Settings) {
    this.#relation = relation;
    this.#label = labelOf(relation);
    this.#columns = columns;
    this.#settings = settings;
  }

  incrementing(): Column | undefined {
    if (!this.#settings.mode.endsWith('incrementing')) return undefined;
    const key = 'incrementing.column.name';
    const name = this.#settings[key];
    const column =
      this.#mapped('incrementing.column.mapping')?.[0] ??
      (name === undefined ? this.#columns.find(({ autoIncrement }) => autoIncrement) : this.#find(name, key));
    if (!column)
      throw new FatalError(
        `There is no serial, identity or auto-increment column in ${this.#label}. Set ${key}.`,
      );
    if (!column.cursors.includes('incrementing')) this.#wrongType(column, 'an integer', key);
    return column;
  }

  timestamp(): Column[] {
    if (!this.#settings.mode.startsWith('timestamp')) return [];
    const key = 'timestamp.column.name';
    const columns =
      this.#mapped('timestamp.columns.mapping') ?? this.#settings[key].map((name) => this.#find(name, key));
    if (columns.length === 0) {
      throw new FatalError(
        `timestamp.columns.mapping has no entry for ${this.#label}. Add one, or set ${key}.`,
      );
    }
    for (const column of columns)
      if (!column.cursors.includes('timestamp')) this.#wrongType(column, 'a timestamp', key);
    return columns;
  }

  /** A primary key comes before `key.columns`, so that one connector can read tables with and without one. */
  key(): Column[] {
    if (this.#settings['key.mode'] === 'none') return [];
    const primary = this.#columns
      .filter(({ keyOrdinal }) => keyOrdinal !== undefined)
      .sort((a, b) => Number(a.keyOrdinal) - Number(b.keyOrdinal));
    if (primary.length > 0) return primary;
    const named = new Set(this.#settings['key.columns'].map((name) => this.#find(name, 'key.columns')));
    if (named.size > 0) return [...named];
    throw new FatalError(
      `There is no primary key in ${this.#label}. Name its key in key.columns, or set key.mode=none.`,
    );
  }

  #mapped(key: 'incrementing.column.mapping' | 'timestamp.columns.mapping'): Column[] | undefined {
    const relation = this.#relation;
    if (relation.kind === 'query') return undefined;
    const [entry, rival] = this.#settings[key].filter(({ tables }) => matchesPattern(relation.table, tables));
    if (entry && rival) {
      throw new FatalError(
        `Both "${entry.tables.text}" and "${rival.tables.text}" match ${this.#label}. Narrow one. (${key})`,
      );
    }
    return entry?.columns.map((name) => this.#find(name, key));
  }

  /** Configs written for other databases spell names in another case, and a query's may carry a table alias. */
  #find(name: string, key: string): Column {
    const exact = this.#columns.find((column) => column.name === name);
    const loose = name.slice(name.lastIndexOf('.') + 1).toLowerCase();
    const [found, rival] = exact
      ? [exact]
      : this.#columns.filter((column) => column.name.toLowerCase() === loose);
    if (found && !rival) return found;
    const names = this.#columns.map((column) => column.name);
    throw new FatalError(`Column "${name}" is not in ${this.#label}.${didYouMean(name, names)} (${key})`);
  }

  #wrongType(column: Column, wanted: string, key: string): never {
    throw new FatalError(
      `Column "${column.name}" of ${this.#label} is ${column.typeName}, not ${wanted}. ` +
        `Choose another, or cast it in a query. (${key})`,
    );
  }
}
