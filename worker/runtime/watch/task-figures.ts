import type { TaskStatus } from '../status.js';
import type { Worker } from '../worker.js';
import type { TaskOverview } from './overview.js';

/** What only the worker that runs a task knows of it. */
export interface TaskFigures {
  readonly connector: string;
  readonly task: TaskOverview;
  /** By `slotId`. */
  readonly delivered: readonly (readonly [string, number])[];
}

export function taskOverview(
  status: TaskStatus,
  { failures = 0, commits = 0, commitMs = 0, fileBytes = 0 } = {},
): TaskOverview {
  const { skipped = 0, 'dead letters': deadLetters = 0 } = status.counters ?? {};
  return { ...status, failures, errors: skipped + deadLetters, deadLetters, commits, commitMs, fileBytes };
}

export function localFigures(worker: Worker): TaskFigures[] {
  return worker.connectors().flatMap((runner) =>
    runner.status().tasks.flatMap((status) => {
      const activity = runner.task(status.id)?.activity;
      if (!activity) return [];
      return {
        connector: runner.name,
        task: taskOverview(status, activity),
        delivered: [...activity.delivered],
      };
    }),
  );
}
