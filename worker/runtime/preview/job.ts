import type { JobHost } from '../tasks/task-setup.js';
import { remoteDesk } from '../threads/desk.js';
import type { PreviewJob } from '../threads/job.js';
import type { PreviewDesk } from './on-worker.js';
import { preview } from './preview.js';

/** A preview on a task thread, where a connector's driver cannot hold up the worker. */
export async function runPreview({ connectors, records }: PreviewJob, host: JobHost): Promise<void> {
  const desk = remoteDesk<PreviewDesk>(host.desk);
  const worker = { registry: host.registry, tails: desk.tails };
  await desk.finish(await preview(connectors, records, worker, host.stopping));
}
