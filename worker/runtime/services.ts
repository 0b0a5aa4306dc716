import type { Backend } from '../../core/cluster/backend.js';
import type { RawConfig } from '../../core/sdk/index.js';
import type { GroupSettings } from './config/group-config.js';
import type { Plugins } from './config/plugins.js';
import type { WorkerSettings } from './config/worker-config.js';
import type { ErrandBoard } from './errands/board.js';
import type { Loggers } from './loggers.js';
import type { Placement } from './placement.js';
import type { Registry } from './registry/registry.js';
import type { StateTopic } from './stores/compacted-topic.js';
import type { ConfigStore } from './stores/config-store.js';
import type { StatusStore } from './stores/status-store.js';
import type { ThreadPool } from './threads/pool.js';

/** What the worker lends to each of its connectors. */
export interface Services {
  readonly cluster: Backend;
  /** The same, in the offsets and topic ids that sinks see. Those differ where a topic was migrated. */
  readonly sinkCluster: Backend;
  readonly pool: ThreadPool;
  readonly plugins: Plugins;
  readonly registry: Registry;
  readonly errands: ErrandBoard;
  readonly placement: Placement;
  readonly configs: ConfigStore;
  readonly positions: StateTopic;
  readonly statuses: StatusStore;
  readonly workerConfig: RawConfig;
  readonly settings: WorkerSettings;
  readonly group: GroupSettings;
  readonly loggers: Loggers;
  /** Aborts when the worker begins to stop. */
  readonly closing: AbortSignal;
  readonly once: boolean;
}
