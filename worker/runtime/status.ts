import type { Slot } from '../../core/cluster/assignment.js';
import { runsHere } from './placement.js';
import type { Services } from './services.js';
import type { Target } from './stores/config-store.js';
import type { State, StoredStatus } from './stores/status-store.js';
import type { Phase, Retry, Supervisor } from './supervisor.js';

/** Connect's task status, and after `trace` what Headrace adds. */
export interface TaskStatus extends StoredStatus {
  readonly id: number;
  readonly records: number;
  readonly partitions?: readonly Slot[];
  /** A sink task beyond the partition count. It takes over when another stops. */
  readonly standby?: boolean;
  readonly waiting?: string;
  /** When it last moved a record or committed, in ISO 8601. */
  readonly lastProgress?: string;
  readonly retrying?: Retry;
  readonly counters?: Readonly<Record<string, number>>;
}

export interface ConnectorStatus {
  readonly name: string;
  readonly type: 'source' | 'sink' | 'unknown';
  readonly connector: StoredStatus;
  readonly tasks: readonly TaskStatus[];
}

export function statusOf(phase: Phase | undefined, target: Target): StoredStatus {
  if (phase?.kind === 'failed') return { state: 'FAILED', trace: phase.trace };
  if (phase?.kind === 'retrying') return { state: 'RESTARTING', trace: phase.reason };
  const idle: State = target === 'RUNNING' ? 'UNASSIGNED' : target;
  return { state: phase?.kind === 'running' || phase?.kind === 'finished' ? 'RUNNING' : idle };
}

export function taskStatusOf(id: number, supervisor: Supervisor | undefined, target: Target): TaskStatus {
  const { records = 0, partitions, waiting, counters, progressAt } = supervisor?.activity ?? {};
  return {
    id,
    ...statusOf(supervisor?.phase, target),
    records,
    partitions,
    standby: partitions && partitions.length === 0,
    waiting: waiting?.reason,
    lastProgress: progressAt === undefined ? undefined : new Date(progressAt).toISOString(),
    retrying: supervisor?.retry,
    counters: counters?.size ? Object.fromEntries(counters) : undefined,
  };
}

/** `own` is how it looks from here. Of a part that another worker runs, that worker's last word counts. */
export function placed<Status extends StoredStatus>(
  { cluster, placement, statuses }: Services,
  connector: string,
  task: number | undefined,
  own: Status,
): Status {
  if (cluster.kind === 'embedded') return own;
  if (runsHere(placement, connector, task)) return { ...own, worker_id: placement.self.id };
  const [owner, stored] = [placement.ownerOf(connector, task), statuses.get(connector, task)];
  if (placement.isCurrent && owner && stored?.worker_id === owner.id) return { ...own, ...stored };
  // As in Connect, what has no worker shows its last.
  return { ...own, worker_id: owner?.id ?? stored?.worker_id ?? '' };
}
