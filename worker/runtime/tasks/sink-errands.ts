import { slotId } from '../../../core/cluster/assignment.js';
import {
  type Destination,
  FatalError,
  messageOf,
  type Offsets,
  type Rejection,
  settingsFrom,
  type SinkConnector,
  type SinkTask,
  type TopicPartition,
  TransientError,
} from '../../../core/sdk/index.js';
import type { Answer, ErrandDesk } from '../errands/board.js';
import type { Errand, Outcome } from '../errands/errand.js';
import { Rewrite } from '../errands/rewrite.js';
import { remoteDesk } from '../threads/desk.js';
import { SinkPipeline } from './sink-pipeline.js';
import type { TaskSetup } from './task-setup.js';

/** What an errand needs of the loop that it interrupts. */
export interface LoopView {
  readonly task: SinkTask;
  readonly delivered: Offsets;
  readonly signal: AbortSignal;
  keepsOwnOffset(partition: TopicPartition): boolean;
  requestFlush(): void;
}

/**
 * A task's errands. The long search for superseding records runs beside the loop; only what was delivered meanwhile
 * is read between batches, with the write.
 */
export class SinkErrands {
  readonly #connector: SinkConnector;
  readonly #setup: TaskSetup;
  readonly #desk: ErrandDesk;
  readonly #ended = new AbortController();
  #destination: Destination | undefined;
  #due: (() => Promise<void>) | undefined;
  #writing: Rewrite | undefined;

  constructor(connector: SinkConnector, setup: TaskSetup) {
    this.#connector = connector;
    this.#setup = setup;
    this.#desk = remoteDesk<ErrandDesk>(setup.desk);
  }

  listen(loop: LoopView): void {
    const serve = async (): Promise<void> => {
      for (let answer: Answer | undefined; !this.#ended.signal.aborted;) {
        answer = await this.#run(await this.#desk.next(answer), loop).then(
          (outcomes) => ({ outcomes }),
          (error: unknown) => ({
            problem: this.#setup.redact(messageOf(error)),
            passes: error instanceof TransientError,
          }),
        );
        await this.#closeDestination();
      }
    };
    serve().catch((error: unknown) => this.#setup.context.log.debug(`No errands: ${messageOf(error)}`));
  }

  own(partitions: readonly { topic: string; partition: number }[]): void {
    this.#desk.own(partitions).catch(() => undefined);
  }

  /** Call it right after a flush. */
  async runDue(): Promise<void> {
    const due = this.#due;
    this.#due = undefined;
    await due?.();
  }

  /** Keeps those that are an errand's, whose sender hears of them instead of the dead-letter topic, and returns the others. */
  sift(rejections: readonly Rejection[]): Rejection[] {
    return rejections.filter(
      ({ record, error }) => !this.#writing?.refuse(record, this.#setup.redact(error.message)),
    );
  }

  async close(): Promise<void> {
    this.#ended.abort();
    await this.#closeDestination();
  }

  async #run(errand: Errand, loop: LoopView): Promise<Outcome[]> {
    const name = `${errand.topic}-${errand.partition}`;
    const partition = [...loop.delivered.keys()].find((each) => slotId(each) === slotId(errand));
    const moved = new TransientError(`${name} has moved to another task. Try again.`);
    if (!partition) throw moved;
    if (errand.topicId !== undefined && errand.topicId !== partition.topicId)
      throw new FatalError(`Topic ${errand.topic} has been made again since these records were in it.`);
    if (errand.records.length > 0 && !loop.task.rewrite && loop.keepsOwnOffset(partition))
      throw new FatalError('This sink keeps its own offsets, and cannot write records from behind them.');
    const reached = (): number => {
      const offset = loop.delivered.get(partition);
      if (offset === undefined) throw moved;
      return offset;
    };

    const destination = (this.#destination = errand.records.length > 0 ? await this.#inspect() : undefined);
    const pipeline = new SinkPipeline(this.#setup);
    const rewrite = new Rewrite(errand, partition, {
      log: this.#desk,
      pipeline,
      destination,
      redact: this.#setup.redact,
    });
    await rewrite.convert();
    await rewrite.checkUpTo(reached());
    await new Promise<void>((resolve, reject) => {
      this.#due = async () => {
        try {
          await rewrite.checkUpTo(reached());
          rewrite.leaveOutFrom(reached());
        } catch (error) {
          return reject(error instanceof Error ? error : new Error(messageOf(error)));
        }
        await this.#write(rewrite, loop).then(resolve, (cause: unknown) => {
          reject(cause instanceof Error ? cause : new Error(messageOf(cause)));
          // The task is spent, but an errand is no reason to fail it.
          throw new TransientError(`Writing records again failed: ${messageOf(cause)}`, { cause });
        });
      };
      loop.requestFlush();
    });
    return rewrite.outcomes;
  }

  async #write(rewrite: Rewrite, { task, delivered, signal }: LoopView): Promise<void> {
    const records = rewrite.wanted;
    if (records.length === 0) return;
    this.#writing = rewrite;
    try {
      await (task.rewrite ? task.rewrite(records, signal) : task.write(records, signal));
      if (!task.rewrite) await task.flush(new Map(delivered), 'interval', signal);
    } finally {
      this.#writing = undefined;
    }
    this.#setup.context.count('written again', rewrite.wanted.length);
  }

  async #inspect(): Promise<Destination | undefined> {
    const { config, context } = this.#setup;
    try {
      const settings = settingsFrom(this.#connector.config, config);
      return await this.#connector.inspect?.(settings, context, this.#ended.signal);
    } catch (error) {
      // So configured, the destination has no keys of its own.
      if (error instanceof FatalError) return undefined;
      throw error;
    }
  }

  async #closeDestination(): Promise<void> {
    const destination = this.#destination;
    this.#destination = undefined;
    await destination?.close().catch(() => undefined);
  }
}
