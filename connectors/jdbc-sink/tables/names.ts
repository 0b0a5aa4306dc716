import { BadRecordError, FatalError, getField, type Struct } from '../../../core/sdk/index.js';
import type { Options } from '../config/options.js';
import type { Column, Syntax, Table, TableName } from '../database.js';
import { isEncodable } from '../values/texts.js';

const SOURCE_FIELD = /\$\{source\.([^}]*)}/g;

export function namesSource(parts: readonly string[]): boolean {
  return parts.some((part) => part.includes('${source.'));
}

export function withSource(parts: readonly string[], source: Struct | undefined, key: string): string[] {
  return parts.map((part) =>
    part.replace(SOURCE_FIELD, (variable, field: string) => {
      const value = source && getField(source, field);
      if (typeof value === 'string' || typeof value === 'number') return String(value);
      throw new BadRecordError(`the record is not a change event that has ${variable}. (${key})`);
    }),
  );
}

/** The table that the parts of a name stand for, as this database spells it. */
export function tableNameOf(parts: readonly string[], syntax: Syntax, options: Options): TableName {
  const name = syntax.tableName(options.keepsCase ? parts : parts.map((part) => syntax.fold(part)));
  const problem = name
    ? (nameProblem(name.name, syntax) ??
      (name.schema === undefined ? undefined : nameProblem(name.schema, syntax)))
    : 'has too many dots: one separates a schema from a table';
  if (name && problem === undefined) return name;
  throw new FatalError(
    `The table name "${parts.join('.')}" ${problem}. Change ${options.keys.table}, or rename the topic with the RegexRouter transform.`,
  );
}

export function nameProblem(name: string, syntax: Syntax): string | undefined {
  if (name === '') return 'is empty';
  return name.includes('\0') || !isEncodable(name) ? 'is not valid text' : syntax.nameProblem(name);
}

/** The column with this very name, or else the only one that differs from it in letter case alone. */
export function findColumn(table: Table, name: string): Column | undefined {
  const lower = name.toLowerCase();
  const alike = table.columns.filter((column) => column.name.toLowerCase() === lower);
  return alike.length === 1 ? alike[0] : alike.find((column) => column.name === name);
}
