import type { Slot } from '../../../core/cluster/assignment.js';
import type { GroupOffset } from '../../../core/cluster/cluster.js';
import type { RawConfig } from '../../../core/sdk/index.js';
import type { StoredPositions } from '../stores/positions.js';

/** What every job knows of its connector. Jobs and their events are plain data, since they cross threads. */
export interface JobSubject {
  readonly module: string;
  readonly config: RawConfig;
  readonly workerConfig: RawConfig;
}

export interface SourceJob extends JobSubject {
  readonly kind: 'source';
  readonly taskId: number;
  readonly share: RawConfig;
  readonly positions: StoredPositions;
  readonly once: boolean;
}

export interface SinkJob extends JobSubject {
  readonly kind: 'sink';
  readonly taskId: number;
}

export interface SplitJob extends JobSubject {
  readonly kind: 'split';
}

/** One run of a task, or the splitting of a source's work. */
export type Job = SourceJob | SinkJob | SplitJob;

export type JobEvent =
  | {
      readonly kind: 'log';
      readonly level: 'debug' | 'info' | 'warn';
      readonly message: string;
      readonly onceFor?: string;
    }
  | { readonly kind: 'started' }
  | { readonly kind: 'waiting'; readonly reason: string | undefined }
  | { readonly kind: 'count'; readonly counter: string; readonly amount: number }
  /** Records that a source has made durable, or that a sink has been given. */
  | { readonly kind: 'moved'; readonly records: number; readonly delivered: readonly GroupOffset[] }
  /** Something was stored that a restart will not have to do again. */
  | { readonly kind: 'advanced' }
  | { readonly kind: 'owns'; readonly partitions: readonly Slot[] }
  | { readonly kind: 'split'; readonly shares: readonly RawConfig[]; readonly againInMs: number | undefined };

export type Emit = (event: JobEvent) => void;
