import type { Slot } from '../../../core/cluster/assignment.js';
import type { DiskUsage, TopicInfo } from '../../../core/cluster/cluster.js';
import type { ConnectorStatus, TaskStatus } from '../status.js';
import type { State } from '../stores/status-store.js';

/** Counts begin again at zero when a task is restarted by hand, reconfigured or moved. */
export interface TaskOverview extends TaskStatus {
  /** Runs that ended in an error, passing or not. */
  readonly failures: number;
  /** Bad records that were skipped or became dead letters. */
  readonly errors: number;
  readonly deadLetters: number;
  readonly commits: number;
  /** The time that all of them took. */
  readonly commitMs: number;
  /** The size of the files that a lake or table sink has committed. */
  readonly fileBytes: number;
}

export interface PartitionLag extends Slot {
  readonly committed: number | null;
  /** Offsets that the sink has not been given yet. */
  readonly records: number;
  /** Offsets past its last commit. */
  readonly uncommitted: number;
  /** The age of the next record, by its timestamp. Null until that has been read. */
  readonly seconds: number | null;
}

export interface Lag {
  readonly records: number;
  readonly uncommitted: number;
  readonly seconds: number | null;
  readonly partitions: readonly PartitionLag[];
}

export interface ConnectorOverview {
  readonly name: string;
  readonly type: ConnectorStatus['type'];
  readonly class: string | null;
  /** FAILED or RESTARTING if any task is; otherwise the connector's own. */
  readonly state: State;
  readonly tasks: readonly TaskOverview[];
  readonly records: number;
  readonly errors: number;
  readonly deadLetters: number;
  /** Those that a sink subscribes to, or that a source has written. */
  readonly topics: readonly string[];
  /** Null for a source. */
  readonly lag: Lag | null;
}

/** The whole group at one moment. Rates follow from two of them. */
export interface Overview {
  /** In milliseconds since 1970. Callers within half a second of each other get the same snapshot. */
  readonly at: number;
  readonly backend: 'embedded' | 'kafka';
  readonly connectors: readonly ConnectorOverview[];
  readonly topics: readonly TopicInfo[];
  readonly disks: readonly DiskUsage[];
  /** What could not be found out, and why. */
  readonly problems: readonly string[];
}
