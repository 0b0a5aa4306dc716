import type { TopicClient } from '../../../core/cluster/client.js';
import { type RawConfig, settingsFrom, type TaskContext } from '../../../core/sdk/index.js';
import { commonConfig, type CommonSettings } from '../config/common-config.js';
import { createConverter, type NamedConverter } from '../config/converters.js';
import { workerConfig, type WorkerSettings } from '../config/worker-config.js';
import type { Emit, SinkJob, SourceJob } from '../threads/job.js';
import { taskContext } from './context.js';

/** What the source loop and the sink loop both work with. */
export interface TaskSetup {
  readonly config: RawConfig;
  readonly common: CommonSettings;
  readonly worker: WorkerSettings;
  readonly key: NamedConverter;
  readonly value: NamedConverter;
  readonly context: TaskContext;
  readonly topics: TopicClient;
  readonly emit: Emit;
  readonly stopping: AbortSignal;
}

export function taskSetup(
  job: SourceJob | SinkJob,
  topics: TopicClient,
  emit: Emit,
  stopping: AbortSignal,
): TaskSetup {
  const common = settingsFrom(commonConfig, job.config);
  return {
    config: job.config,
    common,
    worker: settingsFrom(workerConfig, job.workerConfig),
    key: createConverter('key', job.config, job.workerConfig),
    value: createConverter('value', job.config, job.workerConfig),
    context: taskContext(common.name, job.taskId, emit),
    topics,
    emit,
    stopping,
  };
}
