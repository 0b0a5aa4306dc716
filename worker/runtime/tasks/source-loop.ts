import {
  settingsFrom,
  type SourceConnector,
  type SourcePosition,
  type SourceTask,
} from '../../../core/sdk/index.js';
import { sourceConfig } from '../config/common-config.js';
import { loadPartitioner, PARTITIONER } from '../config/partitioner.js';
import { readTopicCreation } from '../config/topic-creation.js';
import { findPosition, listPositions, positionRecord } from '../stores/positions.js';
import type { Emit, SourceJob } from '../threads/job.js';
import { closingAfter } from './closing.js';
import { DEAD_LETTER_TOPIC } from './rejects.js';
import { SendWindow } from './send-window.js';
import { SourcePipeline } from './source-pipeline.js';
import type { TaskSetup } from './task-setup.js';

export async function runSource(connector: SourceConnector, job: SourceJob, setup: TaskSetup): Promise<void> {
  const { context, common } = setup;
  const pipeline = new SourcePipeline(setup, connector.classes[0]);
  const task = await connector.start(settingsFrom(connector.config, job.config), job.share, {
    ...context,
    once: job.once,
    position: (partition) => findPosition(job.positions, common.name, partition),
    positions: () => listPositions(job.positions),
    reject: (error, input) => pipeline.reject(error, input),
  });
  setup.emit({ kind: 'started' });
  await closingAfter(task, context, () => pump(task, pipeline, setup));
}

/** Append, wait until durable, store the position, acknowledge: in that order for each batch, overlapped between batches. */
async function pump(task: SourceTask, pipeline: SourcePipeline, setup: TaskSetup): Promise<void> {
  const { common, emit, stopping } = setup;
  const rules = setup.worker['topic.creation.enable'] ? readTopicCreation(setup.config) : undefined;
  const partitioner = await loadPartitioner(
    settingsFrom(sourceConfig, setup.config)[PARTITIONER],
    setup.config,
  );
  const producer = setup.topics.producer({
    topicSpec: (topic) =>
      topic === common['errors.deadletterqueue.topic.name'] ? DEAD_LETTER_TOPIC : rules?.topicSpec(topic),
    partitioner,
  });
  const window = new SendWindow();
  const signal = AbortSignal.any([stopping, window.failed]);
  try {
    for await (const { records, positions } of task.read(signal)) {
      const { serialized, bytes } = await pipeline.run(records);
      if (serialized.length > 0 || positions.length > 0) {
        const count = serialized.length;
        const sent = producer.send(
          serialized,
          positions.map((position) => positionRecord(common.name, position)),
        );
        await window.add(bytes, sent, afterDurable(task, positions, count, emit));
        await producer.copied();
        pipeline.reuseMemory();
      }
      if (signal.aborted) break;
    }
  } catch (error) {
    // Being interrupted is no fault of the task's; if a failed send was the cause, that is thrown below.
    if (!signal.aborted) throw error;
  } finally {
    await window.drained();
  }
}

/** Made outside the loop, so that it does not keep the batch's records alive while it waits. */
function afterDurable(
  task: SourceTask,
  positions: readonly SourcePosition[],
  records: number,
  emit: Emit,
): () => Promise<void> {
  return async () => {
    emit({ kind: 'moved', records, delivered: [] });
    if (positions.length === 0) return;
    emit({ kind: 'advanced' });
    await task.acknowledge?.(positions);
  };
}
