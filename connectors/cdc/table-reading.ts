import { FatalError, type PositionMap, type SourcePosition, type SourceTable } from '../../core/sdk/index.js';
import { isSignalTable } from './filters.js';
import { tableTopic } from './names.js';
import type { CaptureSettings } from './settings.js';
import { SnapshotQueue } from './snapshot-queue.js';
import { fullName, type TableId } from './table.js';

export function sourceTables(settings: CaptureSettings, ids: readonly TableId[]): Map<SourceTable, TableId> {
  const own = ids.filter((id) => !isSignalTable(settings, id));
  return new Map(own.map((id) => [{ name: fullName(id), topic: tableTopic(settings, id) }, id]));
}

/** The snapshot obeys a user's statement and the stream does not, so no one read gives what the topic should hold. */
export function refuseOverridden(settings: CaptureSettings, id: TableId): void {
  const isOverridden = settings['snapshot.select.statement.overrides'].some(
    (table) => table.replace(/["`]/g, '') === fullName(id),
  );
  if (!isOverridden) return;
  throw new FatalError(
    `${fullName(id)} is in snapshot.select.statement.overrides, which may hold rows back on purpose, so it is not read whole.`,
  );
}

/** The stream's stored offset, or undefined while there is none or a snapshot is under way. */
export function settledOffset(
  settings: CaptureSettings,
  positions: readonly SourcePosition[],
): PositionMap | undefined {
  const server = settings['topic.prefix'];
  if (new SnapshotQueue(server, positions).all().some(({ paused }) => !paused)) return undefined;
  const stream = positions.find(
    ({ partition }) => partition.server === server && Object.keys(partition).length === 1,
  );
  return stream?.offset ?? undefined;
}
