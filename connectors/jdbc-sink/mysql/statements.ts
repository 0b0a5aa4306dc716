import { namesOf, type Statement, type Step, type Syntax, updatedColumns } from '../database.js';

/** The SQL for a step, in statements of at most `maxBytes`, unless one row alone is longer. */
export function* statementsFor(
  { statement, rows }: Step,
  syntax: Syntax,
  maxBytes: number,
): Iterable<string> {
  const { verb, table, columns, keyCount } = statement;
  const literals = rows.map((row) => columns.map(({ type }, at) => syntax.literal(row[at] ?? null, type)));
  const keys = columns.slice(0, keyCount);
  const sameKey = (row: readonly string[]): string =>
    keys.map(({ quoted }, at) => `${quoted} = ${row[at]}`).join(' and ');

  if (verb === 'truncate') {
    // TRUNCATE would commit the transaction.
    yield `delete from ${table.quoted}`;
  } else if (verb === 'delete') {
    yield* joined(`delete from ${table.quoted} where `, literals.map(sameKey), ' or ', '', maxBytes);
  } else if (verb === 'update') {
    const updated = updatedColumns(statement).map(
      (column) => [column.quoted, columns.indexOf(column)] as const,
    );
    for (const row of literals) {
      const changes = updated.map(([quoted, at]) => `${quoted} = ${row[at]}`);
      yield `update ${table.quoted} set ${changes.join(', ')} where ${sameKey(row)}`;
    }
  } else {
    const tail = verb === 'upsert' ? ` on duplicate key update ${upsertChanges(statement).join(', ')}` : '';
    const tuples = literals.map((row) => `(${row.join(',')})`);
    yield* joined(`insert into ${table.quoted} (${namesOf(columns)}) values `, tuples, ',', tail, maxBytes);
  }
}

/** In the message of the error with which an upsert leaves another key's row alone. */
export const OTHER_KEY = 'exp(';

/**
 * An upsert updates a row that matches on any unique index. SQL has no way to raise an error there, so where that row
 * has another key the first assignment overflows.
 */
function upsertChanges(statement: Statement): string[] {
  const { table, columns, keyCount } = statement;
  const changes = updatedColumns(statement).map(({ quoted }) => `${quoted} = values(${quoted})`);
  if (table.uniqueKeys?.length === 1) return changes;
  const keys = columns.slice(0, keyCount).map(({ quoted }) => quoted);
  const isSame = keys.map((key) => `${key} <=> values(${key})`).join(' and ');
  return [`${keys[0]} = if(${OTHER_KEY}if(${isSame}, 0, 1000)), ${keys[0]}, null)`, ...changes];
}

function* joined(
  head: string,
  parts: readonly string[],
  separator: string,
  tail: string,
  maxBytes: number,
): Iterable<string> {
  const room = maxBytes - Buffer.byteLength(head + tail);
  let [start, bytes] = [0, 0];
  for (const [at, part] of parts.entries()) {
    const size = Buffer.byteLength(part) + separator.length;
    if (at > start && bytes + size > room) {
      yield head + parts.slice(start, at).join(separator) + tail;
      [start, bytes] = [at, 0];
    }
    bytes += size;
  }
  yield head + parts.slice(start).join(separator) + tail;
}
