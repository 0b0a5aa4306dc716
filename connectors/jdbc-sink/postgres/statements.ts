import { quoteText } from '../../sql/postgres/quote.js';
import { type Column, namesOf, type Step, type Syntax, updatedColumns } from '../database.js';
import { arrayItem } from '../values/texts.js';
import { copyData } from './copy-data.js';

export interface Command {
  readonly sql: string;
  /** The message that holds a COPY's rows. */
  readonly data?: Buffer;
}

/** An array for each column is far cheaper for the server to parse than a list of VALUES. */
function rowsOf({ statement: { columns }, rows }: Step): { unnested: string; aliases: string } {
  const arrays = columns.map((_, at) => `{${rows.map((row) => arrayItem(row[at] ?? null)).join(',')}}`);
  const unnested = `unnest(${arrays.map((array) => `${quoteText(array)}::text[]`).join(', ')})`;
  return { unnested, aliases: columns.map((_, at) => `c${at}`).join(', ') };
}

export function castSql(step: Step, syntax: Syntax): string {
  const { unnested, aliases } = rowsOf(step);
  const texts = step.statement.columns.map((column, at) =>
    syntax.textOf(`v.c${at}::${column.baseType}::${column.typeName}`, column),
  );
  return `select ${texts.join(', ')} from ${unnested} with ordinality v (${aliases}, place) order by v.place`;
}

export function commandFor({ statement, rows }: Step): Command {
  const { verb, table, columns, keyCount } = statement;
  if (verb === 'truncate') return { sql: `delete from ${table.quoted}` };
  if (verb === 'insert' && table.takesCopy)
    return { sql: `copy ${table.quoted} (${namesOf(columns)}) from stdin`, data: copyData(rows) };

  const { unnested, aliases } = rowsOf({ statement, rows });
  const given = `${unnested} v (${aliases})`;
  const typed = (column: Column): string => `v.c${columns.indexOf(column)}::${column.baseType}`;
  const keys = columns.slice(0, keyCount);
  const sameKey = keys.map((column) => `t.${column.quoted} = ${typed(column)}`).join(' and ');
  if (verb === 'delete') return { sql: `delete from ${table.quoted} t using ${given} where ${sameKey}` };
  if (verb === 'update') {
    const changes = updatedColumns(statement).map((column) => `${column.quoted} = ${typed(column)}`);
    // Any key but a whole number may have several spellings, and the server would apply any one of their rows.
    const stored = keys.map(({ quoted }) => `t.${quoted}`).join(', ');
    const latest = keys.every(({ type }) => type.family === 'integer')
      ? given
      : `(select distinct on (${stored}) v.* from ${unnested} with ordinality v (${aliases}, place)
          join ${table.quoted} t on ${sameKey} order by ${stored}, v.place desc) v`;
    return { sql: `update ${table.quoted} t set ${changes.join(', ')} from ${latest} where ${sameKey}` };
  }

  const insert = `insert into ${table.quoted} (${namesOf(columns)}) overriding system value
    select ${columns.map(typed).join(', ')} from ${given}`;
  if (verb === 'insert') return { sql: insert };
  const changes = columns.slice(keyCount).map(({ quoted }) => `${quoted} = excluded.${quoted}`);
  const action = changes.length === 0 ? 'nothing' : `update set ${changes.join(', ')}`;
  return { sql: `${insert} on conflict (${namesOf(keys)}) do ${action}` };
}
