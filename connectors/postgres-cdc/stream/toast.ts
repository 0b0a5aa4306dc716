import { messageOf, TransientError } from '../../../core/sdk/index.js';
import { fullName } from '../../cdc/table.js';
import { splitLine } from '../../sql/postgres/copy-text.js';
import { isMissingTable } from '../../sql/postgres/errors.js';
import { quoteName } from '../../sql/postgres/quote.js';
import type { Capture, Texts } from '../row-reader.js';
import { comparison, keyLiteral } from '../server/comparison.js';
import { readDefinition, type TableDefinition } from '../server/definition.js';
import { stillUnseen, waitOut } from '../server/visibility.js';
import { blockLimits, lockStatement } from '../snapshot/table-read.js';
import type { Message, Relation, RowChange } from './pgoutput.js';
import { currentColumns, type StreamedTables } from './tables.js';

const DOING = 'selecting large values again (unavailable.value.reselect)';
const BATCH_CHARACTERS = 2 ** 20;

/** An update whose new row lacks large values. */
interface Gap {
  /** Its place among the messages. */
  readonly at: number;
  readonly change: RowChange;
  readonly row: Texts;
}

/** Consecutive gaps in one table, and how to fill them. */
interface Lookup {
  readonly gaps: readonly Gap[];
  /** Places in a row. */
  readonly columns: readonly number[];
  readonly sql: string;
}

/**
 * The log leaves out a large value that an update did not touch. This puts it back: from the old row if the log has
 * that, and otherwise from the table. The table may be ahead of the log, but then a later change follows.
 *
 * Yields the messages in order, in parts that are complete and small enough to hold.
 */
export async function* fillUnchanged(
  capture: Capture,
  tables: StreamedTables,
  messages: readonly Message[],
): AsyncGenerator<readonly Message[]> {
  const gaps = findGaps(tables, messages);
  let done = 0;
  if (gaps.length > 0 && capture.settings['unavailable.value.reselect']) {
    const { sql } = capture;
    const txIds = [...new Set(gaps.map(({ change }) => change.txId))];
    await waitOut(
      capture,
      'Waiting for a committed transaction to become visible, to select its large values.',
      txIds,
      (ids) => stillUnseen(sql, ids),
    );
    await sql.command('begin isolation level read committed read only', DOING);
    const lookups = await planLookups(capture, gaps);
    const expected = lookups
      .flatMap(({ gaps: own, columns }) => own.map((gap) => ({ gap, columns })))
      .values();
    let filled: Gap[] = [];
    let characters = 0;
    const blocks =
      lookups.length > 0
        ? sql.copyOut(lookups.map((lookup) => lookup.sql).join(';'), blockLimits(capture), DOING)
        : [];
    for await (const { lines } of blocks) {
      for (const line of lines) {
        const { value: next } = expected.next();
        if (!next) throw new Error('The server sent more rows than were looked up.');
        const [found, ...texts] = splitLine(line);
        if (found === 't')
          for (const [at, column] of next.columns.entries())
            if (next.gap.row[column] === undefined) next.gap.row[column] = texts[at];
        filled.push(next.gap);
        characters += line.length;
      }
      const last = filled.at(-1);
      if (characters < BATCH_CHARACTERS || !last) continue;
      yield messages.slice(done, (done = last.at + 1));
      for (const { row } of filled) row.length = 0;
      [filled, characters] = [[], 0];
    }
    await sql.command('commit', DOING);
  }
  yield done === 0 ? messages : messages.slice(done);
}

function findGaps(tables: StreamedTables, messages: readonly Message[]): Gap[] {
  const gaps: Gap[] = [];
  messages.forEach((change, at) => {
    if (change.kind !== 'row' || !change.after?.includes(undefined)) return;
    const { before, after: row } = change;
    const { used } = tables.readerOf(change.relation).shape;
    for (let column = 0; column < row.length; column++)
      if (row[column] === undefined) row[column] = before?.[column] ?? (used[column] ? undefined : null);
    if (row.includes(undefined)) gaps.push({ at, change, row });
  });
  return gaps;
}

/** Locks each table, so that the definition that it reads holds for the lookups. */
async function planLookups({ sql, context }: Capture, gaps: readonly Gap[]): Promise<Lookup[]> {
  const runs: { relation: Relation; gaps: Gap[] }[] = [];
  const definitions = new Map<number, TableDefinition | undefined>();
  for (const gap of gaps) {
    const { relation } = gap.change;
    if (runs.at(-1)?.relation !== relation) runs.push({ relation, gaps: [] });
    runs.at(-1)?.gaps.push(gap);
    if (definitions.has(relation.oid)) continue;
    const unlocked = await readDefinition(sql, relation.oid);
    if (unlocked) await sql.query(lockStatement(unlocked), DOING).catch(retryIfMissing);
    definitions.set(relation.oid, unlocked && (await readDefinition(sql, relation.oid)));
  }
  return runs.flatMap(({ relation, gaps: own }) => {
    const definition = definitions.get(relation.oid);
    const { lookup, isWhole } = lookupFor(relation, definition, own);
    if (definition && !isWhole) {
      const name = fullName(relation.id);
      context.log.warnOnce(
        `unfilled ${name}`,
        `${name} has been altered since an update that left a large value out of the log, so that event has the placeholder. Run: headrace connectors snapshot ${context.connectorName} ${name}`,
      );
    }
    return lookup ?? [];
  });
}

/** The table was dropped or renamed between being looked up and being locked. */
function retryIfMissing(error: unknown): never {
  throw isMissingTable(error) ? new TransientError(messageOf(error), { cause: error }) : error;
}

/** The server answers with a line for each gap, in order, which starts with `t` if the row is still there. */
function lookupFor(
  relation: Relation,
  definition: TableDefinition | undefined,
  gaps: readonly Gap[],
): { lookup?: Lookup; isWhole: boolean } {
  const current = currentColumns(relation, definition);
  const places = relation.columns.map((_, at) => at);
  const identity = places.filter((at) =>
    relation.identity === 'f'
      ? definition?.key.includes(current[at]?.name ?? '')
      : relation.columns[at]?.isInIdentity,
  );
  const wanted = places.filter((at) => current[at] && gaps.some(({ row }) => row[at] === undefined));
  const isReadable = (at: number): boolean => isSameText(relation.columns[at]?.typeOid, current[at]?.typeOid);
  const columns = wanted.filter(isReadable);
  if (!definition || identity.length === 0 || !identity.every(isReadable)) return { isWhole: false };
  const name = (at: number): string => quoteName(current[at]?.name ?? '');
  const key = identity.flatMap((at) => (current[at] ? { at, column: current[at] } : []));
  const keys = gaps.map(
    ({ row }, order) =>
      `(${[order, ...key.map(({ at, column }) => keyLiteral(column, row[at]))].join(', ')})`,
  );
  const sql = `copy (select found.* from (values ${keys.join(', ')}) wanted (place, ${identity.map((at) => `k${at}`).join(', ')})
    left join lateral (select ${['true', ...columns.map((at) => `t.${name(at)}`)].join(', ')} from ${definition.from} t
      where ${key.map(({ at, column }) => comparison(column, '=', `wanted.k${at}`)).join(' and ')} limit 1) found on true order by wanted.place) to stdout`;
  return { lookup: { gaps, columns, sql }, isWhole: columns.length === wanted.length };
}

/** Groups of types, by oid, among which a column can change and its text still be read: strings, JSON, integers. */
const ALIKE = [
  [25, 1042, 1043, 114, 3802],
  [20, 21, 23],
];

function isSameText(then = 0, now = -1): boolean {
  return then === now || ALIKE.some((group) => group.includes(then) && group.includes(now));
}
