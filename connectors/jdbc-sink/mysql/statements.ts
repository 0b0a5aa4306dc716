import { namesOf, type Step, type Syntax, updatedColumns } from '../database.js';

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
    const changes = updatedColumns(statement).map(({ quoted }) => `${quoted} = values(${quoted})`);
    const tail = verb === 'upsert' ? ` on duplicate key update ${changes.join(', ')}` : '';
    const tuples = literals.map((row) => `(${row.join(',')})`);
    yield* joined(`insert into ${table.quoted} (${namesOf(columns)}) values `, tuples, ',', tail, maxBytes);
  }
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
