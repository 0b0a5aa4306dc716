import { quoteText } from '../../sql/postgres/quote.js';
import { type Column, namesOf, type Step, updatedColumns } from '../database.js';
import type { Cell } from '../values/column-type.js';
import { arrayItem, cellText } from '../values/texts.js';

export interface Command {
  readonly sql: string;
  /** The lines of a COPY. */
  readonly data?: string;
}

const NEEDS_ESCAPE = /[\\\t\n\r]/;
const ESCAPES: Readonly<Record<string, string>> = { '\\': '\\\\', '\t': '\\t', '\n': '\\n', '\r': '\\r' };

export function commandFor({ statement, rows }: Step): Command {
  const { verb, table, columns, keyCount } = statement;
  if (verb === 'truncate') return { sql: `delete from ${table.quoted}` };
  if (verb === 'insert' && table.takesCopy)
    return { sql: `copy ${table.quoted} (${namesOf(columns)}) from stdin`, data: copyLines(rows) };

  // An array for each column is far cheaper for the server to parse than a list of VALUES.
  const arrays = columns.map((_, at) => `{${rows.map((row) => arrayItem(row[at] ?? null)).join(',')}}`);
  const given = `unnest(${arrays.map((array) => `${quoteText(array)}::text[]`).join(', ')}) v (${namesOf(columns)})`;
  const typed = ({ quoted, baseType }: Column): string => `v.${quoted}::${baseType}`;
  const keys = columns.slice(0, keyCount);
  const sameKey = keys.map((column) => `t.${column.quoted} = ${typed(column)}`).join(' and ');
  if (verb === 'delete') return { sql: `delete from ${table.quoted} t using ${given} where ${sameKey}` };
  if (verb === 'update') {
    const changes = updatedColumns(statement).map((column) => `${column.quoted} = ${typed(column)}`);
    return { sql: `update ${table.quoted} t set ${changes.join(', ')} from ${given} where ${sameKey}` };
  }

  const insert = `insert into ${table.quoted} (${namesOf(columns)}) overriding system value
    select ${columns.map(typed).join(', ')} from ${given}`;
  if (verb === 'insert') return { sql: insert };
  const changes = columns.slice(keyCount).map(({ quoted }) => `${quoted} = excluded.${quoted}`);
  const action = changes.length === 0 ? 'nothing' : `update set ${changes.join(', ')}`;
  return { sql: `${insert} on conflict (${namesOf(keys)}) do ${action}` };
}

function copyLines(rows: readonly (readonly Cell[])[]): string {
  let lines = '';
  for (const row of rows) {
    let separator = '';
    for (const cell of row) {
      lines += separator + copyField(cell);
      separator = '\t';
    }
    lines += '\n';
  }
  return lines;
}

function copyField(cell: Cell): string {
  if (cell === null) return '\\N';
  const text = cellText(cell);
  if (typeof cell === 'number' || !NEEDS_ESCAPE.test(text)) return text;
  return text.replace(/[\\\t\n\r]/g, (char) => ESCAPES[char] ?? char);
}
