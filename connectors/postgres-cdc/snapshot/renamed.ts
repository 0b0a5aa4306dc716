import type { PendingSnapshot, SnapshotQueue } from '../../cdc/snapshot-queue.js';
import { fullName, tableKey } from '../../cdc/table.js';
import type { Capture } from '../row-reader.js';
import { readDefinition, type TableDefinition } from '../server/definition.js';

/**
 * `found` is what has the owed table's name now. If that table lives on under another captured name, its rows are owed
 * to that name's topic. Gives the snapshot as it applies to `found`.
 */
export async function followRename(
  { sql, filter, context }: Capture,
  queue: SnapshotQueue,
  pending: PendingSnapshot,
  found: TableDefinition | undefined,
): Promise<PendingSnapshot> {
  const { id, oid } = pending;
  const moved = oid === undefined || oid === found?.oid ? undefined : await readDefinition(sql, oid);
  if (moved && tableKey(moved.id) !== tableKey(id) && filter.captures(moved.id)) {
    context.log.info(`${fullName(id)} is now ${fullName(moved.id)}, and will be read under that name.`);
    queue.request({ ...pending, id: moved.id, after: undefined });
  }
  return { ...pending, oid: found?.oid };
}
