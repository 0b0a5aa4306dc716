import type { SerializedRecord } from '../../../core/cluster/client.js';
import {
  BadRecordError,
  FatalError,
  settingsFrom,
  type SourceConnector,
  type SourcePosition,
  type SourceRecord,
  type SourceTask,
} from '../../../core/sdk/index.js';
import { sourceConfig, userTopicProblem } from '../config/common-config.js';
import { loadPartitioner, PARTITIONER } from '../config/partitioner.js';
import { readTopicCreation } from '../config/topic-creation.js';
import { findPosition, positionRecord } from '../stores/positions.js';
import type { Emit, SourceJob } from '../threads/job.js';
import { closingAfter } from './closing.js';
import { SendWindow } from './send-window.js';
import type { TaskSetup } from './task-setup.js';

const NO_HEADERS: SerializedRecord['headers'] = [];

export async function runSource(connector: SourceConnector, job: SourceJob, setup: TaskSetup): Promise<void> {
  const { context, common } = setup;
  const task = await connector.start(settingsFrom(connector.config, job.config), job.share, {
    ...context,
    once: job.once,
    position: (partition) => findPosition(job.positions, common.name, partition),
    reject: (error) => skipOrFail(error, setup),
  });
  setup.emit({ kind: 'started' });
  await closingAfter(task, context, () => pump(task, setup));
}

/** Append, wait until durable, store the position, acknowledge: in that order for each batch, overlapped between batches. */
async function pump(task: SourceTask, setup: TaskSetup): Promise<void> {
  const { common, emit, stopping } = setup;
  const rules = setup.worker['topic.creation.enable'] ? readTopicCreation(setup.config) : undefined;
  const partitioner = await loadPartitioner(
    settingsFrom(sourceConfig, setup.config)[PARTITIONER],
    setup.config,
  );
  const producer = setup.topics.producer({ topicSpec: rules?.topicSpec, partitioner });
  const window = new SendWindow();
  const signal = AbortSignal.any([stopping, window.failed]);
  try {
    for await (const { records, positions } of task.read(signal)) {
      if (records.length > 0 || positions.length > 0) {
        const { serialized, bytes } = serialize(records, setup);
        const count = serialized.length;
        const sent = producer.send(
          serialized,
          positions.map((position) => positionRecord(common.name, position)),
        );
        await window.add(bytes, sent, afterDurable(task, positions, count, emit));
        await producer.copied();
        for (const { converter } of [setup.key, setup.value]) converter.reuseMemory?.();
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

function serialize(
  records: readonly SourceRecord[],
  setup: TaskSetup,
): { serialized: SerializedRecord[]; bytes: number } {
  const [keys, values] = [setup.key.converter, setup.value.converter];
  const serialized: SerializedRecord[] = [];
  const now = Date.now();
  let bytes = 0;
  let checkedTopic: string | undefined;
  for (const record of records) {
    const { topic, partition, timestamp = now, headers = NO_HEADERS } = record;
    if (topic !== checkedTopic) checkTopic((checkedTopic = topic));
    try {
      const key = keys.serialize(topic, record.keySchema, record.key);
      const value = values.serialize(topic, record.valueSchema, record.value);
      serialized.push({ topic, partition, timestamp, key, value, headers });
      bytes += (key?.length ?? 0) + (value?.length ?? 0);
    } catch (error) {
      if (!(error instanceof BadRecordError)) throw error;
      skipOrFail(
        new BadRecordError(`A record for topic "${topic}" cannot be converted: ${error.message}`),
        setup,
      );
    }
  }
  return { serialized, bytes };
}

function checkTopic(topic: string): void {
  const problem = userTopicProblem(topic);
  if (problem) throw new FatalError(problem);
}

/** A source has no dead letters, so each record that it skips is logged whatever errors.log.enable says. */
function skipOrFail(error: BadRecordError, { common, context }: TaskSetup): void {
  if (common['errors.tolerance'] === 'none') {
    throw new FatalError(`${error.message} (To skip such records, set errors.tolerance=all.)`);
  }
  context.log.warn(`Skipped: ${error.message}`);
  context.count('skipped', 1);
}
