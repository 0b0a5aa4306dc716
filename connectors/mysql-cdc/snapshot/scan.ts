import { type SourceBatch, stringifyJson, type Struct, type Value } from '../../../core/sdk/index.js';
import type { PendingSnapshot } from '../../cdc/snapshot-queue.js';
import type { SnapshotMark } from '../../cdc/source-block.js';
import type { MysqlConnection } from '../../sql/mysql/connection.js';
import { Cursor } from '../../sql/mysql/cursor.js';
import { quoteName, quoteTable } from '../../sql/mysql/quote.js';
import { type ResultColumn, streamResult, UnfitQuery } from '../../sql/mysql/result-set.js';
import { TYPE } from '../../sql/mysql/type-codes.js';
import type { Capture } from '../capture.js';
import { sameName } from '../ddl/definition.js';
import type { Layout } from '../layouts.js';
import { snapshotProvenance } from '../sources.js';
import type { Intake } from '../types/intake.js';
import { type Cell, RowReader } from '../types/row-reader.js';
import { KeyRange } from './key-range.js';
import { formOf, resultCell } from './result-cells.js';

export interface Scan {
  readonly layout: Layout;
  readonly pending: PendingSnapshot;
  /** A user's own statement, whose order is not known. */
  readonly override?: string;
  /** The most rows to read, of a table that has a key to go on from. */
  readonly limit?: number;
  readonly mark: (row: { first: boolean; last: boolean }) => SnapshotMark;
}

/** A result row's bitmap of nulls starts at its third bit. */
const FIRST_NULL_BIT = 2;

/**
 * Makes an event of each row that is still owed, and keeps the queue in step.
 * The connection must be in a read-only transaction.
 */
export async function* scanTable(
  capture: Capture,
  connection: MysqlConnection,
  scan: Scan,
): AsyncGenerator<SourceBatch> {
  const { server, events, sources, queue, progress, context } = capture;
  const { layout, pending, override, mark } = scan;
  const { shape } = layout;
  const doing = `reading ${shape.fullName}`;
  const shown = await connection.query(
    `show full columns from ${quoteTable(pending.id.namespace, pending.id.name)}`,
    doing,
  );
  const range = new KeyRange(layout.definition, shown, pending.surrogateKey);
  const limit = range.columns.length > 0 ? scan.limit : undefined;
  const blocks = new Map<SnapshotMark, Struct>();
  const sourceOf = (first: boolean, last: boolean): Struct => {
    const snapshot = mark({ first: first && pending.after === undefined, last });
    const block =
      blocks.get(snapshot) ?? sources.of(pending.id, snapshotProvenance(progress.place, snapshot));
    blocks.set(snapshot, block);
    return block;
  };
  const inner = sourceOf(false, false);

  // Text then comes in each column's own character set, and is decoded just as the binlog's is.
  await connection.query('set character_set_results = null', doing);
  let reader: RowReader | undefined;
  let count = 0;
  for await (const { columns, rows, isLast } of streamResult(
    connection,
    override ?? selectOf(scan, range, limit),
    doing,
  )) {
    reader ??= await resultReader(capture, layout, columns, override !== undefined);
    const isEnd = isLast && count + rows.length !== limit;
    for (const [at, packet] of rows.entries()) {
      const row = reader.read(new Cursor(packet, 1));
      const [isFirst, endsPage] = [count++ === 0, at === rows.length - 1];
      if (reader.fault)
        context.reject(
          reader.fault,
          stringifyJson({ table: shape.fullName, change: 'read', row: shape.valueOf(row) }),
        );
      else events.read(shape, row, isFirst || endsPage ? sourceOf(isFirst, isEnd && endsPage) : inner);
      if (endsPage ? isEnd : !events.isFull) continue;
      if (override === undefined)
        queue.put({ ...pending, after: range.keyOf(packet, columns, server.charsets) });
      yield* progress.batches(override !== undefined || range.columns.length === 0);
    }
    context.count('snapshot rows', rows.length);
    if (!isEnd) continue;
    queue.remove(pending.id);
    yield* progress.batches();
  }
  await connection.query('set character_set_results = utf8mb4', doing);
}

function selectOf({ layout, pending }: Scan, range: KeyRange, limit: number | undefined): string {
  const { definition, shape } = layout;
  const columns = definition.columns.map((column, at) =>
    shape.used[at] || range.columns.includes(column) ? quoteName(column.name) : 'null',
  );
  // The line break ends any comment in a signal's filter.
  const conditions = [range.condition(pending.after), pending.filter].flatMap((condition) =>
    condition ? `(${condition}\n)` : [],
  );
  const where = conditions.length > 0 ? ` where ${conditions.join(' and ')}` : '';
  const from = quoteTable(pending.id.namespace, pending.id.name);
  return `select ${[...columns, ...range.extraColumns].join()} from ${from}${where}${range.order}${limit ? ` limit ${limit}` : ''}`;
}

/** A user's statement may give the columns in any order, and leave some out. */
async function resultReader(
  { layouts, server }: Capture,
  layout: Layout,
  result: readonly ResultColumn[],
  isByName: boolean,
): Promise<RowReader> {
  const { definition, shape } = layout;
  const misfit = (problem: string): Error =>
    new UnfitQuery(
      `The statement for ${shape.fullName} ${problem}${isByName ? ' (snapshot.select.statement.overrides)' : ''}.`,
    );
  const cells: Cell[] = [];
  for (const [index, given] of result.entries()) {
    const at = isByName ? definition.columns.findIndex(({ name }) => sameName(name, given.name)) : index;
    const column = shape.used[at] ? definition.columns[at] : undefined;
    const ignored: Intake = { takes: formOf(given), convert: () => null };
    const intake =
      column && given.type !== TYPE.null
        ? (await layouts.carrier(shape.table.id, column, server.charsets.ofCollation(given.collation)))
            .selected
        : ignored;
    if (intake.takes !== ignored.takes)
      throw misfit(`gives ${given.name} another type than its column's. Cast it`);
    cells.push({ at: column ? at : -1, read: resultCell(given, intake) });
  }
  const blank = shape.table.columns.map(({ name, schema }, at): Value => {
    if (!shape.used[at] || schema?.optional || cells.some((cell) => cell.at === at)) return null;
    if (schema?.defaultValue !== undefined) return schema.defaultValue;
    throw misfit(`leaves out ${name}, which cannot be null. Select it, or put it in column.exclude.list`);
  });
  return new RowReader(layout, cells, FIRST_NULL_BIT, blank);
}
