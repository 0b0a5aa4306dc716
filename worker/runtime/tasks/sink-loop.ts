import type { Consumer, ConsumerEvent, Fetched, Gained } from '../../../core/cluster/client.js';
import {
  type FlushReason,
  settingsFrom,
  type SinkConnector,
  type SinkTask,
  type TopicPartition,
  TransientError,
} from '../../../core/sdk/index.js';
import { closingAfter } from './closing.js';
import { FlushSchedule } from './flush-schedule.js';
import { MovedReports } from './moved-reports.js';
import { Rejects, sinkFailure } from './rejects.js';
import { gapError, overruledReset, resumeOffset } from './resume-offset.js';
import { SinkErrands } from './sink-errands.js';
import { SinkPipeline } from './sink-pipeline.js';
import { sinkConsumer } from './task-clients.js';
import type { TaskSetup } from './task-setup.js';
import { topicSplitter } from './transform-chain.js';

/** Far less than any session timeout. */
const OWNERSHIP_TRUSTED_MS = 500;

export async function runSink(connector: SinkConnector, setup: TaskSetup): Promise<void> {
  const { config, context, worker } = setup;
  const rejects = new Rejects(setup);
  const schedule = new FlushSchedule(worker['offset.flush.interval.ms']);
  const errands = new SinkErrands(connector, setup);
  const stage = { name: 'TASK_PUT', className: connector.classes[0] } as const;
  const task = await connector.start(settingsFrom(connector.config, config), {
    ...context,
    reject: (rejections) =>
      rejects.handle(errands.sift(rejections).map(({ record, error }) => sinkFailure(record, error, stage))),
    requestFlush: schedule.request,
    stopping: setup.stopping,
    wroteFiles: (bytes) => setup.emit({ kind: 'filed', bytes }),
    partitionCount: (topic) => setup.topics.partitionCount(topic),
    topicSplitter: topicSplitter(setup.chain),
  });
  await closingAfter(task, context, async () => {
    const consumer = await setup.topics.consumer(sinkConsumer(setup));
    setup.emit({ kind: 'started' });
    await new SinkLoop({
      ...setup,
      task,
      consumer,
      rejects,
      schedule,
      errands,
      pipeline: new SinkPipeline(setup),
    }).run();
  });
}

interface Parts extends TaskSetup {
  readonly task: SinkTask;
  readonly consumer: Consumer;
  readonly pipeline: SinkPipeline;
  readonly rejects: Rejects;
  readonly schedule: FlushSchedule;
  readonly errands: SinkErrands;
}

/** Write, flush, then commit what the flush returned. */
class SinkLoop {
  readonly #parts: Parts;
  /** The partitions owned, and the offset after the last record handed to the task or set aside. */
  readonly #delivered = new Map<TopicPartition, number>();
  readonly #committed = new WeakMap<TopicPartition, number>();
  readonly #ownOffsets = new WeakMap<TopicPartition, number>();
  readonly #overdue = new AbortController();
  readonly #moved: MovedReports;
  #ownedAt = performance.now();

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#moved = new MovedReports(parts.emit);
  }

  async run(): Promise<void> {
    const { task, consumer, schedule, errands, stopping } = this.#parts;
    let deadline: NodeJS.Timeout | undefined;
    const stop = (): void => {
      deadline = this.#startDeadline();
      schedule.request();
    };
    stopping.addEventListener('abort', stop);
    errands.listen({
      task,
      delivered: this.#delivered,
      signal: this.#overdue.signal,
      keepsOwnOffset: (partition) => this.#ownOffsets.has(partition),
      requestFlush: schedule.request,
    });
    try {
      while (!stopping.aborted) {
        const event = await consumer.poll(schedule.waitMs, schedule.interrupted);
        if (event.kind === 'records') await this.#write(event.fetched);
        else if (event.kind === 'gained') await this.#open(event.partitions);
        else if (event.kind === 'revoked') await this.#release(event.partitions, 'revoked');
        else if (event.kind === 'out-of-range') await this.#failAtGap(event);

        if (schedule.waitMs === 0 && !stopping.aborted) {
          schedule.reset();
          await this.#commit([...this.#delivered.keys()], 'interval');
          await errands.runDue();
        }
      }
      await this.#release([...this.#delivered.keys()], 'stopping');
    } catch (error) {
      throw this.#overdue.signal.aborted ? this.#overdue.signal.reason : error;
    } finally {
      stopping.removeEventListener('abort', stop);
      clearTimeout(deadline);
      this.#moved.flush();
      await errands.close();
    }
  }

  async #open(gained: readonly Gained[]): Promise<void> {
    const { task, consumer, context } = this.#parts;
    const own =
      gained.length > 0
        ? await task.open?.(
            gained.map(({ partition }) => partition),
            this.#overdue.signal,
            new Map(gained.map(({ partition, endOffset }) => [partition, endOffset])),
          )
        : undefined;
    const skippedTo = new Map<TopicPartition, number>();
    const isStartMoving = sinkConsumer(this.#parts).reset !== 'earliest';
    for (const each of gained) {
      const ownOffset = own?.get(each.partition);
      const offset = resumeOffset(each, ownOffset);
      // Not left to the first fetch: by then a source may have given the offsets in between to new records.
      if (offset === ownOffset && offset > each.endOffset)
        throw gapError(context.connectorName, { ...each, kind: 'out-of-range', offset }, ownOffset);
      const warning = overruledReset(context.connectorName, each, ownOffset);
      if (warning) context.log.warnOnce(warning, warning);
      if (ownOffset !== undefined) this.#ownOffsets.set(each.partition, ownOffset);
      consumer.seek(each.partition, offset);
      this.#delivered.set(each.partition, offset);
      if (each.committed !== undefined) this.#committed.set(each.partition, each.committed);
      else if (ownOffset === undefined && isStartMoving) skippedTo.set(each.partition, offset);
    }
    // Uncommitted, a start at the end would move on with each restart, and skip what came in between.
    if (skippedTo.size > 0) await consumer.commit(skippedTo);
    this.#reportOwned();
    this.#reportMoved(0, gained);
    this.#moved.flush();
    // The destination may be ahead of the last commit, and retention waits on the commit.
    if (own?.size) this.#parts.schedule.wrote();
  }

  async #write(fetched: readonly Fetched[]): Promise<void> {
    const { task, rejects, pipeline, schedule, stopping } = this.#parts;
    const prepared = await pipeline.run(fetched).catch(async (error: unknown) => {
      // The sink itself is sound, so what it already holds is flushed and need not be written again.
      await this.#release([...this.#delivered.keys()], 'stopping');
      if (!(stopping.aborted && error instanceof TransientError)) throw error;
    });
    if (!prepared) return;
    await this.#insistOnOwnership();
    const { records, rejections, seen } = prepared;
    if (rejections.length > 0 && !rejects.areTolerated) {
      // What came before the bad record is delivered and committed, so that the task stops exactly at it.
      if (records.length > 0) await task.write(records, this.#overdue.signal);
      for (const { origin, stored } of records) this.#delivered.set(origin, stored.offset + 1);
      return this.#finishThen(() => rejects.handle(rejections));
    }
    // Dead letters first: a sink that stores its own offsets may move past them within this very write.
    await rejects.handle(rejections);
    if (records.length > 0) await task.write(records, this.#overdue.signal);
    for (const { partition, nextOffset } of fetched) this.#delivered.set(partition, nextOffset);
    schedule.wrote();
    this.#reportMoved(seen, fetched);
  }

  #failAtGap(event: Extract<ConsumerEvent, { kind: 'out-of-range' }>): Promise<void> {
    const error = gapError(this.#parts.settings.name, event, this.#ownOffsets.get(event.partition));
    return this.#finishThen(() => Promise.reject(error));
  }

  async #finishThen(fail: () => Promise<void>): Promise<void> {
    await this.#release([...this.#delivered.keys()], 'stopping');
    await fail();
  }

  async #release(partitions: readonly TopicPartition[], reason: 'revoked' | 'stopping'): Promise<void> {
    const deadline = this.#startDeadline();
    try {
      await this.#commit(partitions, reason);
    } finally {
      clearTimeout(deadline);
    }
    for (const partition of partitions) this.#delivered.delete(partition);
    if (reason === 'revoked') this.#reportOwned();
  }

  async #commit(partitions: readonly TopicPartition[], reason: FlushReason): Promise<void> {
    const { task, consumer, emit } = this.#parts;
    this.#moved.flush();
    if (partitions.length === 0) return;
    const delivered = new Map(
      partitions.map((partition) => [partition, this.#delivered.get(partition) ?? 0]),
    );
    await this.#insistOnOwnership();
    const began = performance.now();
    const safe = await task.flush(delivered, reason, this.#overdue.signal);
    this.#overdue.signal.throwIfAborted();

    const changed = new Map<TopicPartition, number>();
    for (const [partition, offset] of safe) {
      const most = this.#delivered.get(partition);
      if (most !== undefined && offset > most)
        throw new Error(`flush returned offset ${offset}, past the ${most} delivered`);
      if (most !== undefined && offset !== this.#committed.get(partition)) changed.set(partition, offset);
    }
    if (changed.size === 0) return;
    await consumer.commit(changed);
    for (const [partition, offset] of changed) this.#committed.set(partition, offset);
    emit({ kind: 'committed', ms: performance.now() - began });
  }

  /** After a pause of the process, what it has fetched or holds may be older than what a successor has written. */
  async #insistOnOwnership(): Promise<void> {
    if (performance.now() - this.#ownedAt > OWNERSHIP_TRUSTED_MS) {
      this.#ownedAt = performance.now();
      await this.#parts.consumer.commit(new Map());
    }
  }

  #startDeadline(): NodeJS.Timeout {
    const limitMs = this.#parts.worker['task.shutdown.graceful.timeout.ms'];
    const message = `The sink did not flush within task.shutdown.graceful.timeout.ms (${limitMs}).`;
    return setTimeout(() => this.#overdue.abort(new TransientError(message)), limitMs);
  }

  #reportOwned(): void {
    const partitions = [...this.#delivered.keys()].map(({ topic, partition }) => ({ topic, partition }));
    this.#parts.errands.own(partitions);
    this.#parts.emit({ kind: 'owns', partitions });
  }

  #reportMoved(records: number, reached: readonly { partition: TopicPartition }[]): void {
    this.#moved.add(
      records,
      reached.map(({ partition }) => [partition, this.#delivered.get(partition) ?? 0]),
    );
  }
}
