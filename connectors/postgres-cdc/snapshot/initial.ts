import { sleep, type SourceBatch, TransientError } from '../../../core/sdk/index.js';
import type { PendingSnapshot, SnapshotQueue } from '../../cdc/snapshot-queue.js';
import { momentOf, type SnapshotMark, snapshotMark } from '../../cdc/source-block.js';
import { fullName, type TableId } from '../../cdc/table.js';
import { stateOf } from '../../sql/postgres/errors.js';
import { quoteText } from '../../sql/postgres/quote.js';
import { singleStatement } from '../../sql/postgres/statement.js';
import type { Lsn } from '../lsn.js';
import type { Capture } from '../row-reader.js';
import { readDefinition, type TableDefinition } from '../server/definition.js';
import { readHorizon } from '../server/visibility.js';
import { type Origin, sourceBlock } from '../source-block.js';
import { followRename } from './renamed.js';
import { blockLimits, lockStatement, lockTimeout, TableRead } from './table-read.js';

/** A table, or a column, is not there. */
const MISSING = ['42P01', '42703'];

/**
 * Reads the tables that are owed, as of one moment: the slot's start if `exported` names its snapshot, and otherwise
 * now. The stream then begins at or before that moment, so the topic converges either way.
 */
export async function* initialSnapshot(
  capture: Capture,
  queue: SnapshotQueue,
  lsn: Lsn,
  exported: string | undefined,
): AsyncGenerator<SourceBatch> {
  if (!queue.next('initial')) return;
  const { sql, settings, context, signal } = capture;
  await sleep(settings['snapshot.delay.ms'], signal);
  const doing = 'starting the snapshot';
  const adopt = exported === undefined ? '' : `; set transaction snapshot ${quoteText(exported)}`;
  await sql.command(
    `begin isolation level repeatable read read only${adopt}; ${lockTimeout(capture)}`,
    doing,
  );
  const origin = {
    time: momentOf(Date.now() * 1000),
    txId: (await readHorizon(sql)).next,
    lastCommit: null,
    xmin: null,
  };
  const snapshot = new InitialSnapshot(capture, queue, origin, lsn);
  if (settings['snapshot.locking.mode'] === 'shared') await snapshot.lockAll();
  for (let pending; (pending = queue.next('initial'));) yield* snapshot.read(pending);
  await sql.command('commit', 'ending the snapshot');
  context.log.info('The snapshot is complete.');
}

class InitialSnapshot {
  readonly #capture: Capture;
  readonly #queue: SnapshotQueue;
  readonly #origin: Origin;
  readonly #lsn: Lsn;
  #hasRows: boolean;

  constructor(capture: Capture, queue: SnapshotQueue, origin: Origin, lsn: Lsn) {
    this.#capture = capture;
    this.#queue = queue;
    this.#origin = origin;
    this.#lsn = lsn;
    this.#hasRows = queue.next('initial')?.after !== undefined;
  }

  async lockAll(): Promise<void> {
    for (const { id } of this.#owed()) await this.#lock(id);
  }

  async *read(pending: PendingSnapshot): AsyncGenerator<SourceBatch> {
    const { context, events } = this.#capture;
    const name = fullName(pending.id);
    const definition = await this.#lock(pending.id);
    const current = await followRename(this.#capture, this.#queue, pending, definition);
    if (definition) yield* this.#rows(current, await TableRead.of(this.#capture, definition));
    else context.log.warn(`${name} is gone or no longer captured, so its snapshot is not taken.`);
    this.#queue.remove(pending.id);
    yield { records: events.take(), positions: this.#queue.takeChanges() };
  }

  /** Each row waits for the next, since the last one is marked. */
  async *#rows(pending: PendingSnapshot, table: TableRead): AsyncGenerator<SourceBatch> {
    const { sql, settings, context, events } = this.#capture;
    const override = this.#overrideFor(pending.id);
    const resumes = table.isOrdered && override === undefined;
    const name = fullName(pending.id);
    const isResumed = resumes && table.lastKey(pending.after) !== undefined;
    if (pending.after === undefined) context.log.info(`Reading ${name}.`);
    else if (isResumed) context.log.info(`Reading the rest of ${name}.`);
    else context.log.warn(`${name} has no key to go on from, so its snapshot starts again and repeats rows.`);

    const source = (mark: SnapshotMark) => sourceBlock(settings, this.#origin, pending.id, this.#lsn, mark);
    const middle = source('true');
    const copy = override === undefined ? table.copySql(pending) : await table.overrideSql(override);
    const isFirstTable = !this.#hasRows;
    let isFirst = !isResumed;
    let held: string | undefined;
    for await (const { lines } of sql.copyOut(copy, blockLimits(this.#capture), table.doing)) {
      let emitted: string | undefined;
      for (const line of lines) {
        if (held !== undefined) {
          table.emit(held, isFirst ? source(isFirstTable ? 'first' : 'first_in_data_collection') : middle);
          isFirst = false;
        }
        emitted = held;
        held = line;
      }
      if (emitted === undefined) continue;
      this.#queue.put({ ...pending, after: resumes ? table.keyOf(emitted) : '' });
      context.count('snapshot rows', events.size);
      yield { records: events.take(), positions: this.#queue.takeChanges(), isPartial: !resumes };
    }
    if (held === undefined) return;
    this.#hasRows = true;
    const isLastTable = !(await this.#anyRowsAfter(pending));
    table.emit(
      held,
      source(snapshotMark({ first: isFirst, last: true }, { first: isFirstTable, last: isLastTable })),
    );
    context.count('snapshot rows', events.size);
  }

  #owed(): PendingSnapshot[] {
    return this.#queue.all().filter(({ kind }) => kind === 'initial');
  }

  #overrideFor(id: TableId): string | undefined {
    const { settings } = this.#capture;
    return settings['snapshot.select.statement.overrides.<table>'].find(
      ({ table }) =>
        table.replaceAll('"', '') === fullName(id) &&
        settings['snapshot.select.statement.overrides'].includes(table),
    )?.statement;
  }

  async #anyRowsAfter(current: PendingSnapshot): Promise<boolean> {
    for (const { id } of this.#owed().slice(1)) {
      const definition = await this.#lock(id);
      if (!definition) continue;
      const override = this.#overrideFor(id);
      const from = override === undefined ? definition.from : `(${singleStatement(override)}\n) s`;
      const { rows } = await this.#capture.sql.query(
        `select from ${from} limit 1`,
        `looking past ${fullName(current.id)}`,
      );
      if (rows.length > 0) return true;
    }
    return false;
  }

  /**
   * DDL is not isolated: a table that was rewritten after the snapshot began looks empty, and one that was renamed or
   * lost a column cannot be read. The task starts again then, and reads the rest under a new snapshot.
   */
  async #lock(id: TableId): Promise<TableDefinition | undefined> {
    const { sql, filter } = this.#capture;
    const definition = filter.captures(id) ? await readDefinition(sql, id) : undefined;
    if (!definition) return undefined;
    const { oid, columns } = definition;
    const altered = new TransientError(
      `${fullName(id)} was altered while the snapshot ran, so the rest is read under a new one.`,
    );
    const check = `${lockStatement(definition)};
      select from pg_class where (oid = ${oid} or oid in (select relid from pg_partition_tree(${oid})))
        and relkind = 'r' and relfilenode is distinct from pg_relation_filenode(oid)
      union all select from (values ${[`(0, null)`, ...columns.map(({ number, name }) => `(${number}, ${quoteText(name)})`)].join(', ')}) c (number, name)
        where number > 0 and (pg_identify_object_as_address('pg_class'::regclass, ${oid}, number)).object_names[3] is distinct from name`;
    const { rows } = await sql.query(check, `locking ${fullName(id)}`).catch((error: unknown) => {
      throw MISSING.includes(stateOf(error) ?? '') ? altered : error;
    });
    if (rows.length > 0) throw altered;
    return definition;
  }
}
