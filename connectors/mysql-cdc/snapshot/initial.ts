import { type SourceBatch, TransientError } from '../../../core/sdk/index.js';
import { snapshotPolicy } from '../../cdc/snapshot-mode.js';
import type { PendingSnapshot } from '../../cdc/snapshot-queue.js';
import { snapshotMark } from '../../cdc/source-block.js';
import { fullName } from '../../cdc/table.js';
import type { MysqlConnection } from '../../sql/mysql/connection.js';
import { quoteName, quoteTable } from '../../sql/mysql/quote.js';
import type { Capture } from '../capture.js';
import { checkReadable } from '../checks.js';
import { sameLayout } from '../ddl/definition.js';
import { isKnown } from '../definitions.js';
import { snapshotProvenance } from '../sources.js';
import { adopted } from '../today.js';
import { orderingKeys } from './key-range.js';
import { pinTable } from './pin.js';
import { scanTable } from './scan.js';
import type { View } from './view.js';

/** Holds the view's definitions in place of any others, and notes which tables are owed. */
export async function beginCapture(capture: Capture, view: View, copies: boolean): Promise<void> {
  const { server, filter, definitions, queue, context } = capture;
  filter.warnOfUnmatched(view.existing, context);
  definitions.clear();
  for (const { id, definition } of view.databases) definitions.set(id, definition);
  for (const { id, kind } of queue.all()) if (kind === 'initial') queue.remove(id);
  for (const table of view.tables) {
    definitions.set(table.id, await adopted(server, table, context.log));
    if (copies && filter.inFirstSnapshot(table.id)) queue.put({ id: table.id, kind: 'initial' });
  }
  await checkReadable(
    server,
    queue
      .all()
      .map(({ id }) => id)
      .filter((id) => definitions.get(id)),
  );
  announce(capture, view);
}

/** The statements that would make the captured tables anew, in Debezium's order. */
function announce({ server, schemaChanges, definitions }: Capture, { databases, tables, start }: View): void {
  const from = snapshotProvenance(start, 'true');
  const charsets = ['character_set_server', 'collation_server'].map(
    (name) => `${name}=${server.variables.get(name)}`,
  );
  schemaChanges.announce({ namespace: '', name: '' }, `SET ${charsets.join(', ')}`, from);
  for (const { id } of tables)
    schemaChanges.announce(id, `DROP TABLE IF EXISTS ${quoteTable(id.namespace, id.name)}`, from, {
      type: 'DROP',
      definition: undefined,
    });
  for (const database of databases) {
    const own = tables.filter(({ id }) => id.namespace === database.id.namespace);
    if (own.length === 0) continue;
    const name = quoteName(database.id.namespace);
    for (const ddl of [`DROP DATABASE IF EXISTS ${name}`, database.ddl, `USE ${name}`])
      schemaChanges.announce(database.id, ddl, from);
    for (const { id, ddl } of own)
      schemaChanges.announce(id, ddl, from, { type: 'CREATE', definition: definitions.get(id) });
  }
}

/**
 * Reads the tables that are owed before the stream starts. With no view, it goes on from an earlier task's work under
 * a newer snapshot; the stream then replays what happened between the two, so each key ends at its latest row.
 */
export async function* copyTables(capture: Capture, view: View | undefined): AsyncGenerator<SourceBatch> {
  const { server, queue, progress, settings } = capture;
  const streams = snapshotPolicy(settings).streams;
  const owed = queue.all().filter(({ kind, paused }) => kind === 'initial' || (!streams && !paused));
  yield* progress.batches();
  if (owed.length === 0) return view?.close();
  const connection = view?.connection ?? (await server.session());
  if (!view)
    await connection.query('start transaction with consistent snapshot, read only', 'resuming the snapshot');
  // In MySQL, going back to a savepoint lets go of the tables read since, which would hold up an ALTER.
  await connection.query('savepoint unpinned', 'starting a snapshot');
  const unpin = (): Promise<unknown> =>
    connection.query('rollback to savepoint unpinned', 'taking a snapshot');

  let last = owed.length - 1;
  for (const { id } of owed.slice(1).reverse()) {
    if ((await pinTable(server, server.control, id))?.isEmpty === false) break;
    last--;
  }
  let hasRows = view === undefined && owed.some(({ after }) => after !== undefined);
  for (const [at, pending] of owed.entries()) {
    hasRows =
      (yield* copyTable(capture, connection, pending, {
        first: !hasRows,
        last: at >= last,
        isResumed: !view,
      })) || hasRows;
    await unpin();
  }
  (view ?? connection).close();
}

/** Returns whether the table had rows. */
async function* copyTable(
  capture: Capture,
  connection: MysqlConnection,
  pending: PendingSnapshot,
  turn: { readonly first: boolean; readonly last: boolean; readonly isResumed: boolean },
): AsyncGenerator<SourceBatch, boolean> {
  const { server, definitions, layouts, queue, progress, settings, context } = capture;
  const { id } = pending;
  const name = fullName(id);
  const streams = snapshotPolicy(settings).streams;
  const present = await pinTable(server, connection, id);
  const held = definitions.get(id);
  const isUnchanged = present && isKnown(held) && sameLayout(held, present.definition);
  const override = settings['snapshot.select.statement.overrides.<table>'].find(
    ({ table }) =>
      table.replaceAll('`', '') === name && settings['snapshot.select.statement.overrides'].includes(table),
  )?.statement;
  // A user's statement may hold rows back on purpose, and only this snapshot obeys it.
  const canWait = streams && override === undefined;
  if (!present || (!isUnchanged && canWait)) {
    if (!canWait && !turn.isResumed)
      throw new TransientError(`${name} was changed while the snapshot was being taken.`);
    context.log.info(
      `${name} has changed since the snapshot began.${canWait ? ' It will be read once the stream has caught up.' : ''}`,
    );
    if (canWait) queue.put({ id, kind: 'incremental' });
    else queue.remove(id);
    yield* progress.batches();
    return false;
  }
  const definition = isUnchanged ? held : present.definition;
  const isUnordered = override !== undefined || orderingKeys(definition).length === 0;
  context.log.info(
    turn.isResumed && isUnordered && !context.exactlyOnce
      ? `Reading ${name} from its start, since it is not read in order of a key. Rows that were delivered before come again.`
      : `Reading ${name}${pending.after === undefined ? '' : ' from where it stopped'}.`,
  );
  const layout = await layouts.of(id, definition);
  yield* scanTable(capture, connection, {
    layout,
    pending,
    override,
    mark: (row) => snapshotMark(row, turn),
  });
  return !present.isEmpty;
}
