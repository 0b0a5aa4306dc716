import type { RawConfig } from '../sdk/index.js';
import type { Slot } from './assignment.js';
import type { DiskUsage } from './cluster.js';

export interface BrokerInfo {
  readonly id: number;
  readonly address: string;
  readonly rack: string | null;
}

/** The brokers that hold a partition. The first is its preferred leader. */
export interface Placement extends Slot {
  readonly replicas: readonly number[];
}

/** A reassignment under way. Its `replicas` are the old and the new together. */
export interface Move extends Placement {
  readonly adding: readonly number[];
  readonly removing: readonly number[];
}

/** What only a cluster of several brokers can be asked. */
export interface Replication {
  /** Those that are running. */
  brokers(): Promise<BrokerInfo[]>;
  logDirs(): Promise<DiskUsage[]>;
  /** Of every partition of these topics. Refuses one that does not exist. */
  placements(topics: readonly string[]): Promise<Placement[]>;
  /** Those in force, defaults included. Leaves out a topic whose settings this login may not see. */
  settings(topics: readonly string[]): Promise<Map<string, RawConfig>>;
  moves(): Promise<Move[]>;
  /** Resolves once the controller has begun. */
  reassign(targets: readonly Placement[]): Promise<void>;
  /** Null removes a key. */
  configure(
    type: 'topic' | 'broker',
    name: string,
    changes: Readonly<Record<string, string | null>>,
  ): Promise<void>;
}
