import {
  settingsFrom,
  type SourceBatch,
  type SourceConnector,
  type SourcePosition,
  type SourceTask,
} from '../../../core/sdk/index.js';
import { findPosition, listPositions, positionRecord } from '../stores/positions.js';
import type { Emit, SourceJob } from '../threads/job.js';
import { closingAfter } from './closing.js';
import { SendWindow } from './send-window.js';
import { SourcePipeline } from './source-pipeline.js';
import { sourceProducer } from './task-clients.js';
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
  const producer = setup.topics.producer({ ...(await sourceProducer(setup)), onRefused: pipeline.onRefused });
  const window = new SendWindow();
  const signal = AbortSignal.any([stopping, window.failed]);
  const send = async ({ records, positions }: SourceBatch): Promise<void> => {
    const { serialized, bytes } = await pipeline.run(records, signal);
    if (serialized.length === 0 && positions.length === 0) return;
    const sent = producer.send(
      serialized,
      positions.map((position) => positionRecord(common.name, position)),
    );
    await window.add(bytes, sent, afterDurable(task, positions, serialized.length, emit));
    await producer.copied();
    pipeline.reuseMemory();
  };
  try {
    for await (const batch of task.read(signal)) {
      await send(batch);
      if (signal.aborted) break;
    }
    // Input may have been rejected after the last batch.
    await send({ records: [], positions: [] });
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
