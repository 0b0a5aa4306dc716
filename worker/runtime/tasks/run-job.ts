import type { TopicClient } from '../../../core/cluster/client.js';
import { settingsFrom, type SourceConnector } from '../../../core/sdk/index.js';
import { commonConfig } from '../config/common-config.js';
import { loadPlugin } from '../config/plugins.js';
import type { Emit, Job, SplitJob } from '../threads/job.js';
import { connectorContext } from './context.js';
import { runSink } from './sink-loop.js';
import { runSource } from './source-loop.js';
import { taskSetup } from './task-setup.js';

/** Does a job on the current thread. It resolves when the job has finished, or has stopped as asked. */
export async function runJob(
  job: Job,
  topics: TopicClient,
  emit: Emit,
  stopping: AbortSignal,
): Promise<void> {
  const { connector } = await loadPlugin(job.module);
  if (job.kind === 'sink' && connector.type === 'sink')
    return runSink(connector, taskSetup(job, topics, emit, stopping));
  if (job.kind === 'source' && connector.type === 'source')
    return runSource(connector, job, taskSetup(job, topics, emit, stopping));
  if (job.kind === 'split' && connector.type === 'source') return split(connector, job, emit, stopping);
  throw new Error(`a ${connector.type} connector cannot do a ${job.kind} job`);
}

async function split(
  connector: SourceConnector,
  job: SplitJob,
  emit: Emit,
  stopping: AbortSignal,
): Promise<void> {
  const { name, 'tasks.max': maxTasks } = settingsFrom(commonConfig, job.config);
  const settings = settingsFrom(connector.config, job.config);
  const shares = await connector.split(settings, maxTasks, connectorContext(name, emit), stopping);
  if (shares.length > maxTasks)
    throw new Error(`the connector made ${shares.length} tasks, and tasks.max is ${maxTasks}`);
  emit({ kind: 'split', shares, againInMs: connector.splitEveryMs?.(settings) });
}
