import type { SourceContext } from '../../core/sdk/index.js';
import type { ChangeEvents } from '../cdc/events.js';
import type { TableFilter } from '../cdc/filters.js';
import type { SnapshotQueue } from '../cdc/snapshot-queue.js';
import type { Settings } from './config.js';
import type { Definitions } from './definitions.js';
import type { Layouts } from './layouts.js';
import type { Progress } from './progress.js';
import type { SchemaChanges } from './schema-changes.js';
import type { Server } from './server.js';
import type { Sources } from './sources.js';

/** What a task's snapshots and its stream share. */
export interface Capture {
  readonly settings: Settings;
  readonly context: SourceContext;
  readonly server: Server;
  readonly filter: TableFilter;
  readonly events: ChangeEvents;
  readonly sources: Sources;
  readonly schemaChanges: SchemaChanges;
  readonly layouts: Layouts;
  readonly definitions: Definitions;
  readonly queue: SnapshotQueue;
  readonly progress: Progress;
}
