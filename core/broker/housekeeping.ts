import { compactIfDue } from '../log/compaction/cleaner.js';
import type { Compactor } from '../log/compaction/job.js';
import type { PartitionLog, SegmentView } from '../log/partition-log.js';
import { applyRetention } from '../log/retention.js';
import type { Reporter } from '../log/storage.js';
import { messageOf, sleep } from '../sdk/index.js';
import type { BrokerSettings } from './broker-config.js';
import type { DiskBudget } from './disk-budget.js';
import type { Holds } from './holds.js';
import type { Topic } from './topic.js';
import type { Topics } from './topics.js';
import type { TransactionCoordinator } from './transactions/coordinator.js';

const CHECKPOINT_INTERVAL_MS = 1_000;

export interface Household {
  readonly settings: BrokerSettings;
  readonly transactions: TransactionCoordinator;
  readonly topics: Topics;
  readonly budget: DiskBudget;
  readonly holds: Holds;
  readonly compactor: Compactor;
  readonly report: Reporter;
}

/** The broker's background work: checkpoints, free space, rolling by age, retention, compaction and time-outs. */
export class Housekeeping {
  readonly #of: Household;
  readonly #stopping = new AbortController();
  /** Retention and compaction both remove segments, so a log gets one of them at a time. */
  readonly #busy = new Set<PartitionLog>();
  readonly #complaints = new Map<string, string>();
  #loops: Promise<void>[] = [];

  constructor(household: Household) {
    this.#of = household;
  }

  start(): void {
    const { settings, topics, budget, transactions } = this.#of;
    this.#loops = [
      this.#every(CHECKPOINT_INTERVAL_MS, async () => {
        await this.#attempt('Measuring free space', () => budget.measure());
        await this.#attempt('Saving checkpoints', () => topics.checkpoint());
      }),
      this.#every(settings['log.retention.check.interval.ms'], () => this.expire()),
      this.#every(settings['log.cleaner.backoff.ms'], () => this.compact()),
      this.#every(settings['transaction.abort.timed.out.transaction.cleanup.interval.ms'], () =>
        this.#attempt('Ending transactions', () => transactions.sweep()),
      ),
    ];
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.all(this.#loops);
  }

  expire(): Promise<void> {
    return this.#eachLog('Retention', async (log, topic, partition) => {
      log.producers.expire(log.home.storage.now() - this.#of.settings['producer.id.expiration.ms']);
      try {
        await log.rollIfOld();
      } finally {
        // A full disk fails the roll, and it is retention that makes room.
        await applyRetention(log, (oldest) => this.#mayRemove(topic, partition, oldest));
      }
      for (const { segment } of log.segments().slice(0, -1)) segment.shedIdleIndex();
    });
  }

  compact(): Promise<void> {
    const { compactor, holds } = this.#of;
    return this.#eachLog('Compaction', async (log, topic, partition) => {
      const keepTombstonesFrom = holds.unreadFrom(topic, partition);
      await compactIfDue(log, { compactor, keepTombstonesFrom, signal: this.#stopping.signal });
    });
  }

  async #mayRemove(topic: Topic, partition: number, oldest: SegmentView): Promise<boolean> {
    const { holds, budget, report } = this.#of;
    if (oldest.endOffset <= holds.unreadFrom(topic, partition)) return true;
    if (!budget.atLimit) return false;
    const groups = await holds.override(topic, partition, oldest);
    const range = `offsets ${oldest.baseOffset} to ${oldest.endOffset - 1} of ${topic.name}-${partition}`;
    report.warn(
      `The disk is at its limit, so retention drops ${range}, though ${groups.join(', ')} has not read them all.`,
    );
    return true;
  }

  async #eachLog(
    what: string,
    work: (log: PartitionLog, topic: Topic, partition: number) => Promise<void>,
  ): Promise<void> {
    for (const topic of this.#of.topics.all()) {
      for (const [partition, log] of topic.logs()) {
        if (log.offline || this.#busy.has(log) || this.#stopping.signal.aborted) continue;
        this.#busy.add(log);
        await this.#attempt(`${what} of ${topic.name}-${partition}`, () =>
          work(log, topic, partition).catch((error: unknown) => {
            const failure = log.judge(error);
            // Going offline has been reported, and a deleted topic needs no report.
            if (!log.offline) throw failure;
          }),
        );
        this.#busy.delete(log);
      }
    }
  }

  /** A failure is reported when it first occurs, and the work is tried again on the next round. */
  async #attempt(what: string, work: () => Promise<void>): Promise<void> {
    try {
      await work();
      this.#complaints.delete(what);
    } catch (error) {
      const message = messageOf(error);
      if (this.#stopping.signal.aborted || this.#complaints.get(what) === message) return;
      this.#complaints.set(what, message);
      this.#of.report.warn(`${what} failed, and will be tried again: ${message}`);
    }
  }

  async #every(intervalMs: number, work: () => Promise<void>): Promise<void> {
    const { signal } = this.#stopping;
    for (await sleep(intervalMs, signal); !signal.aborted; await sleep(intervalMs, signal)) await work();
  }
}
