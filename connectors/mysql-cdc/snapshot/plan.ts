import type { SnapshotPlan, SnapshotRequest } from '../../../core/sdk/index.js';
import { planSnapshot } from '../../cdc/snapshot-plan.js';
import { listTables } from '../../sql/mysql/catalog.js';
import { checkReadable } from '../checks.js';
import type { Settings } from '../config.js';
import { filterOf, Server } from '../server.js';

/** For `headrace connectors snapshot`. */
export async function planTables(
  settings: Settings,
  request: SnapshotRequest,
  signal: AbortSignal,
): Promise<SnapshotPlan> {
  const done = new AbortController();
  try {
    const server = await Server.connect(settings, AbortSignal.any([signal, done.signal]));
    const plan = planSnapshot(settings, filterOf(settings), request, await listTables(server.control));
    await checkReadable(server, plan.tables);
    return plan;
  } finally {
    done.abort();
  }
}
