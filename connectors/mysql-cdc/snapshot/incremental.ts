import { FatalError, messageOf, type SourceBatch } from '../../../core/sdk/index.js';
import type { PendingSnapshot } from '../../cdc/snapshot-queue.js';
import { fullName } from '../../cdc/table.js';
import type { MysqlConnection } from '../../sql/mysql/connection.js';
import { errorNumber } from '../../sql/mysql/errors.js';
import { UnfitQuery } from '../../sql/mysql/result-set.js';
import { isBefore, type Place } from '../binlog/event.js';
import type { Capture } from '../capture.js';
import { sameLayout } from '../ddl/definition.js';
import { isKnown } from '../definitions.js';
import type { Lookahead } from '../lookahead.js';
import type { Transactions } from '../transactions.js';
import { pinTable } from './pin.js';
import { scanTable } from './scan.js';
import { beginAfter } from './visibility.js';

/**
 * Reads tables a range at a time, between the stream's transactions. A range sees all that the stream has delivered,
 * and whatever it sees beyond that the stream delivers again, so each key ends at its latest row.
 */
export class IncrementalSnapshots {
  readonly #capture: Capture;
  readonly #lookahead: Lookahead;
  readonly #transactions: Transactions;
  readonly #signal: AbortSignal;
  #connection: MysqlConnection | undefined;
  /** The stream must get here first. */
  #notBefore: Place;

  constructor(capture: Capture, lookahead: Lookahead, transactions: Transactions, signal: AbortSignal) {
    this.#capture = capture;
    this.#lookahead = lookahead;
    this.#transactions = transactions;
    this.#signal = signal;
    this.#notBefore = capture.progress.backlogEnd;
  }

  get isReady(): boolean {
    const { queue, progress } = this.#capture;
    return queue.next('incremental') !== undefined && !isBefore(progress.place, this.#notBefore);
  }

  async *readRange(): AsyncGenerator<SourceBatch> {
    const { server, queue, progress, context } = this.#capture;
    const pending = queue.next('incremental');
    if (!pending) return;
    const connection = (this.#connection ??= await server.session());
    context.waiting('Waiting for transactions that are already in the binlog to commit.');
    await beginAfter(
      server,
      connection,
      this.#transactions.hasEmitted ? progress.place : undefined,
      this.#signal,
    );
    context.waiting(undefined);
    this.#transactions.hasEmitted = false;
    try {
      yield* this.#read(connection, pending);
      await connection.query('rollback', 'taking a snapshot');
    } catch (error) {
      // A signal cannot be taken back, so one with a bad filter must not fail the task each time that it starts.
      if (pending.filter === undefined || !isFilterFault(error)) throw error;
      context.log.warn(
        `The snapshot of ${fullName(pending.id)} was given up, since its filter fails. ${messageOf(error)}`,
      );
      queue.remove(pending.id);
      this.#disconnect();
      yield* progress.batches();
    }
    if (!queue.next('incremental')) this.#disconnect();
  }

  async *#read(connection: MysqlConnection, pending: PendingSnapshot): AsyncGenerator<SourceBatch> {
    const { server, definitions, layouts, queue, progress, settings, context } = this.#capture;
    const { id } = pending;
    const present = await pinTable(server, connection, id);
    const held = definitions.get(id);
    const isUnchanged = present && isKnown(held) && sameLayout(held, present.definition);
    if (!isUnchanged || pending.after === undefined) {
      // Rows must not be delivered in a form that the stream has yet to reach.
      const change = await this.#lookahead.refresh(id);
      if (change) return void (this.#notBefore = change);
      this.#transactions.forgetTables();
    }
    const definition = definitions.get(id);
    if (!definition) {
      context.log.warn(`${fullName(id)} no longer exists, so no snapshot of it is taken.`);
      queue.remove(id);
      yield* progress.batches();
      return;
    }
    if (!present || !isKnown(definition)) return;
    const scan = {
      layout: await layouts.of(id, definition),
      pending,
      limit: settings['incremental.snapshot.chunk.size'],
    };
    yield* scanTable(this.#capture, connection, { ...scan, mark: () => 'incremental' });
    // A filter that closes our parenthesis can outvote the range, and so give the same rows for ever.
    if (pending.after !== undefined && queue.get(id)?.after === pending.after)
      throw new UnfitQuery(`Reading ${fullName(id)} makes no progress.`);
    if (!queue.get(id)) context.log.info(`The snapshot of ${fullName(id)} is complete.`);
  }

  #disconnect(): void {
    this.#connection?.close();
    this.#connection = undefined;
  }
}

function isFilterFault(error: unknown): boolean {
  return error instanceof UnfitQuery || (error instanceof FatalError && errorNumber(error) !== undefined);
}
