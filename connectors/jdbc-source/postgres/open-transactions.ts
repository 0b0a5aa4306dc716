import type { PostgresConnection } from '../../sql/postgres/connection.js';
import { quoteText } from '../../sql/postgres/quote.js';

export interface OpenTransaction {
  readonly id: string;
  readonly prepared: boolean;
  /** Enough for an administrator to find it. */
  readonly description: string;
}

/** Connections of this name only read, so no poll waits for another's long COPY. */
export const READER_NAME = 'headrace-jdbc-source';

const THIS_DATABASE = '(select oid from pg_database where datname = current_database())';
const WRITES = `l.locktype = 'relation' and l.mode = 'RowExclusiveLock' and l.database = ${THIS_DATABASE}`;

/** Any transaction may yet write its `now()`, which is the time it began. Background workers have no user. */
export const ANY_TRANSACTION = `(l.locktype = 'virtualxid' and l.granted and a.datid = ${THIS_DATABASE}
    and a.usesysid is not null and a.application_name is distinct from ${quoteText(READER_NAME)})
  or (l.pid is null and ${WRITES})`;

/** For a view or a query, whose tables are not known. */
export const ANY_WRITER = WRITES;

/** `nextval` locks its sequence until the transaction ends. Where the sequence is not known, any may be it. */
export function writersOf(table: number, sequence: number | undefined): string {
  return `${WRITES} and l.relation in (
    with recursive family (member) as (
      select ${table}::oid union select inhrelid from pg_inherits join family on inhparent = member)
    select member from family
    union all select seqrelid from pg_sequence ${sequence === undefined ? '' : `where seqrelid = ${sequence}::oid`})`;
}

/**
 * Asks `pg_locks`, which any role may read. A snapshot omits a transaction that has not written yet,
 * and `xact_start` is hidden from other roles.
 */
export async function openTransactions(
  connection: PostgresConnection,
  which: string,
): Promise<OpenTransaction[]> {
  const { rows } = await connection.query(
    `select distinct l.virtualtransaction, l.pid, a.usename, a.application_name
     from pg_locks l left join pg_stat_activity a on a.pid = l.pid
     where l.pid is distinct from pg_backend_pid() and (${which})
     order by 2, 1`,
    'listing open transactions',
  );
  return rows.map(([id, pid, user, application]) => ({
    id: `${id} ${pid}`,
    prepared: !pid,
    description: pid
      ? `the open transaction of process ${pid} (user "${user}"${application ? `, application "${application}"` : ''})`
      : 'a prepared transaction (see pg_prepared_xacts)',
  }));
}
