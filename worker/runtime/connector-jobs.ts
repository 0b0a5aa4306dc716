import { RefusedError } from '../../core/cluster/cluster.js';
import type { RawConfig, SnapshotPlan } from '../../core/sdk/index.js';
import type { Services } from './services.js';
import type { Setup } from './setup.js';
import { readPositions } from './stores/positions.js';
import type { Emit, Job } from './threads/job.js';

interface Split {
  readonly shares: readonly RawConfig[];
  readonly againInMs?: number;
}

/** The result means nothing once `stopping` has aborted. */
export async function split(
  { pool }: Services,
  setup: Setup,
  stopping: AbortSignal,
  emit: Emit,
): Promise<Split> {
  const job: Job = { ...setup.subject(), kind: 'split' };
  let result: Split = { shares: setup.sinkShares };
  if (setup.connector?.type === 'sink') return result;
  const onEvent: Emit = (event) => (event.kind === 'split' ? void (result = event) : emit(event));
  await pool.run(job, { onEvent, stopping }).catch((error: unknown) => {
    if (!stopping.aborted) throw error;
  });
  return result;
}

/** One run of a task, from its stored positions or offsets. */
export async function runTask(
  { cluster, pool, positions, registry, statuses, settings, once }: Services,
  setup: Setup,
  { taskId, share }: { readonly taskId: number; readonly share: RawConfig },
  stopping: AbortSignal,
  emit: Emit,
): Promise<void> {
  const task = { ...setup.subject(), taskId };
  const job: Job =
    setup.connector?.type === 'sink'
      ? { ...task, kind: 'sink' }
      : { ...task, kind: 'source', share, once, positions: await readPositions(positions, setup.name) };
  const onEvent: Emit = (event) => {
    if (event.kind !== 'uses') emit(event);
    else if (settings['topic.tracking.enable']) statuses.noteTopics(setup.name, taskId, event.topics);
  };
  const session = cluster.connect({ stopping, waiting: (reason) => emit({ kind: 'waiting', reason }) });
  const link = { ...session.link, registry: registry.call };
  await pool.run(job, { link, onEvent, stopping }).finally(() => session.close());
}

/** Asks a source whose tasks have stopped what to store so that it reads these tables whole. */
export async function planSnapshot(
  services: Services,
  setup: Setup,
  tables: readonly string[],
): Promise<SnapshotPlan> {
  const positions = await readPositions(services.positions, setup.name);
  const plans: SnapshotPlan[] = [];
  await setup.call(
    (subject) => ({ ...subject, kind: 'snapshot', tables, positions }),
    (event) => event.kind === 'planned' && plans.push(event.plan),
  );
  if (plans[0]) return plans[0];
  throw new RefusedError('invalid', `Connector ${setup.name} made no plan for the snapshot.`);
}

/** What the upstream goes on keeping for a source that is deleted. */
export function leftBehind({ connector, settings, redact }: Setup): string | undefined {
  if (connector?.type !== 'source' || settings === undefined) return undefined;
  const notice = connector.leavesBehind?.(settings);
  return notice && redact(notice);
}
