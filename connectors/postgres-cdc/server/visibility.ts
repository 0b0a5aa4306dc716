import { sleep, type TaskContext } from '../../../core/sdk/index.js';
import type { PostgresConnection } from '../../sql/postgres/connection.js';
import { type Lsn, parseLsn } from '../lsn.js';
import { select, selectOne } from './session.js';
import type { Source } from './source.js';

const MAX_PAUSE_MS = 500;

/** The ids of transactions as the log has them: the low 32 bits, which wrap around. */
interface Horizon {
  readonly next: number;
  readonly running: ReadonlySet<number>;
}

export async function readHorizon(sql: PostgresConnection): Promise<Horizon> {
  const { snapshot = '' } = await selectOne(
    sql,
    'select pg_current_snapshot() as snapshot',
    'reading a snapshot',
  );
  const [, next = 0, ...running] = (snapshot.match(/\d+/g) ?? []).map((id) =>
    Number(BigInt.asUintN(32, BigInt(id))),
  );
  return { next, running: new Set(running) };
}

/** A commit is in the log before queries see it: for an instant, or for as long as a synchronous standby takes. */
export async function stillUnseen(sql: PostgresConnection, committed: readonly number[]): Promise<number[]> {
  if (committed.length === 0) return [];
  const { next, running } = await readHorizon(sql);
  return committed.filter((id) => running.has(id) || ((id - next) | 0) >= 0);
}

export async function runningTransactions(sql: PostgresConnection): Promise<number[]> {
  const query =
    "select transactionid from pg_locks where locktype = 'transactionid' and mode = 'ExclusiveLock' and granted";
  return (await select(sql, query, 'listing open transactions')).map((row) => Number(row.transactionid));
}

/** The open transactions, prepared ones too, that have written to these tables, or to any in the database. */
export async function writersOf(sql: PostgresConnection, tableOids?: readonly number[]): Promise<string[]> {
  const rows = await select(
    sql,
    `select distinct virtualtransaction from pg_locks
     where locktype = 'relation' and mode = 'RowExclusiveLock' and granted
       and database = (select oid from pg_database where datname = current_database())
       ${tableOids ? `and relation = any ('{${tableOids.join()}}'::oid[])` : ''}`,
    'listing open transactions',
  );
  return rows.map((row) => row.virtualtransaction ?? '');
}

export async function stillWriting(sql: PostgresConnection, writers: readonly string[]): Promise<string[]> {
  if (writers.length === 0) return [];
  const now = new Set(await writersOf(sql));
  return writers.filter((writer) => now.has(writer));
}

/** Polls until nothing is left of `blockers`, and says why in the task's status meanwhile. */
export async function waitOut<T>(
  { context, signal }: Source<TaskContext>,
  reason: string,
  blockers: readonly T[],
  remaining: (blockers: readonly T[]) => Promise<T[]>,
): Promise<void> {
  let pause = 2;
  for (let left = await remaining(blockers); left.length > 0; left = await remaining(left)) {
    if (pause === MAX_PAUSE_MS) context.waiting(reason);
    await sleep(pause, signal);
    pause = Math.min(pause * 2, MAX_PAUSE_MS);
  }
  if (pause === MAX_PAUSE_MS) context.waiting(undefined);
}

export async function waitForWriters(source: Source<TaskContext>): Promise<void> {
  const reason = 'Waiting for transactions that were open when the publication changed.';
  await waitOut(source, reason, await writersOf(source.sql), (writers) => stillWriting(source.sql, writers));
}

export async function currentLsn({ sql, server }: Source): Promise<Lsn> {
  const call = server.isStandby ? 'pg_last_wal_replay_lsn()' : 'pg_current_wal_lsn()';
  return parseLsn((await selectOne(sql, `select ${call} as lsn`, 'reading the WAL position')).lsn ?? '');
}
