import { FatalError } from '../../../core/sdk/index.js';
import { isDenied } from '../../sql/mysql/errors.js';
import type { Ask } from '../../sql/table.js';
import type { Guard } from '../database.js';
import { READER_MARK } from './reader.js';

const LIST_START = 'LIST OF TRANSACTIONS FOR EACH SESSION:';
/** MySQL shows a transaction that has only read under a number from here up, and MariaDB under no number. */
const FIRST_READER_ID = 2 ** 48;

/** Descriptions by id. */
type Blockers = ReadonlyMap<string, string>;

/**
 * A statement takes its NOW() and its auto-increment values before InnoDB shows its transaction. So this waits first
 * for the statements that were running, and only then looks which transactions have written, and waits for those.
 */
export function commitGuard(ask: Ask, timed: boolean): Guard {
  let firstSecond: number | undefined;
  let statements: Blockers | undefined;
  let transactions: Blockers | undefined;
  return async () => {
    if (statements?.size !== 0) {
      firstSecond ??= Number((await ask('select unix_timestamp()', 'reading its clock'))[0]?.[0]);
      statements = remaining(statements, await runningStatements(ask, firstSecond, timed));
      if (statements.size > 0) return [...statements.values()];
    }
    const writers = writersIn(await engineStatus(ask));
    if (!writers) return ['InnoDB to list its transactions in full'];
    transactions = remaining(transactions, writers);
    return [...transactions.values()];
  };
}

/**
 * `innodb_trx` will not do: it is a copy, which is not renewed for as long as anyone reads it ten times a second.
 * This fails without PROCESS, whereas the list of processes would silently leave out other users.
 */
export async function engineStatus(ask: Ask): Promise<string> {
  try {
    return (await ask('show engine innodb status', 'listing open transactions'))[0]?.[2] ?? '';
  } catch (cause) {
    if (!isDenied(cause)) throw cause;
    throw new FatalError(
      'MySQL shows open transactions only to a login with the PROCESS privilege. GRANT PROCESS ON *.* to ' +
        'connection.user, or set late.commit.guard=false and accept that a row which commits late is missed.',
      { cause },
    );
  }
}

/** Undefined where the status, which is at most 1 MB, lacks part of the list. */
export function writersIn(status: string): Blockers | undefined {
  const start = status.indexOf(LIST_START);
  if (
    start < 0 ||
    status.includes('\n... truncated...\n') ||
    !status.includes('END OF INNODB MONITOR OUTPUT')
  )
    return undefined;
  const writers = new Map<string, string>();
  for (const entry of status.slice(start).split('\n---TRANSACTION ')) {
    const [, id, prepared] = /^(\d+), (?!not started)(ACTIVE \(PREPARED\))?/.exec(entry) ?? [];
    if (id === undefined || id === '0' || Number(id) >= FIRST_READER_ID) continue;
    const thread = /^\w+ thread id (\d+)/m.exec(entry)?.[1];
    const ownerless = prepared ? 'a prepared transaction (see XA RECOVER)' : `InnoDB's transaction ${id}`;
    writers.set(id, thread ? `the open transaction of connection ${thread}` : ownerless);
  }
  return writers;
}

/**
 * Those that may have begun by `second`, since their age is rounded down.
 * A SELECT takes no id, but a function that it calls may write its NOW().
 */
async function runningStatements(ask: Ask, second: number, timed: boolean): Promise<Blockers> {
  const text = "coalesce(info, '')";
  const rows = await ask(
    `select id, user from information_schema.processlist
     where id <> connection_id() and user <> 'system user' and time + 1 >= unix_timestamp() - ${second}
       and (command in ('Query', 'Execute') or info is not null) and ${text} not like '${READER_MARK}%'
       ${timed ? '' : `and (${text} not like 'select%' or ${text} like '%into%')`}`,
    'listing running statements',
  );
  return new Map(
    rows.map(([id, user]) => [id ?? '', `the running statement of connection ${id} (user "${user}")`]),
  );
}

/** All count at the first look. Later ones began after the ceiling was noted. */
function remaining(before: Blockers | undefined, now: Blockers): Blockers {
  return before ? new Map([...now].filter(([id]) => before.has(id))) : now;
}
