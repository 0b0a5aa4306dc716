import type { PostgresConnection } from '../../sql/postgres/connection.js';
import type { Guard } from '../database.js';
import { openTransactions, type OpenTransaction } from './open-transactions.js';

/** `which` is a condition on `pg_locks`. */
export function commitGuard(connection: PostgresConnection, which: string): Guard {
  let blockers: readonly OpenTransaction[] | undefined;
  return async () => {
    blockers = stillBlocking(blockers, await openTransactions(connection, which));
    return blockers.map(({ description }) => description);
  };
}

/**
 * Which of the transactions open `now` a ceiling must still wait for. All count at the first look. Later ones
 * began after the ceiling was noted, except that one of ours may have been prepared and so changed its id.
 */
function stillBlocking(
  before: readonly OpenTransaction[] | undefined,
  now: readonly OpenTransaction[],
): readonly OpenTransaction[] {
  if (!before) return now;
  const known = new Set(before.map(({ id }) => id));
  const couldPrepare = before.some(({ prepared }) => !prepared);
  return now.filter(({ id, prepared }) => known.has(id) || (prepared && couldPrepare));
}
