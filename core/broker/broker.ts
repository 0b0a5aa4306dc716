import type { Batch } from '../log/batch/header.js';
import type { Compactor } from '../log/compaction/job.js';
import { compactOffThread } from '../log/compaction/off-thread.js';
import { type Disk, localDisk } from '../log/disk.js';
import { isDiskFull, PartitionOfflineError } from '../log/errors.js';
import type { Appended } from '../log/partition-log.js';
import { createStorage, type Reporter } from '../log/storage.js';
import { FatalError, type RawConfig, settingsFrom } from '../sdk/index.js';
import { brokerConfig, type BrokerSettings, topicDefaultsConfig, topicDefaultsOf } from './broker-config.js';
import { claimDataDir, type DataDir } from './data-dir.js';
import { DiskBudget } from './disk-budget.js';
import { BrokerError, isRefusal } from './errors.js';
import { Coordinator } from './groups/coordinator.js';
import { GroupOffsets } from './groups/offsets.js';
import { Holds } from './holds.js';
import { Housekeeping } from './housekeeping.js';
import type { Topic } from './topic.js';
import { topicConfig, type TopicSettings } from './topic-config.js';
import { GROUP_OFFSETS_TOPIC, INTERNAL_TOPIC_CONFIG, isInternalTopic } from './topic-rules.js';
import { Topics } from './topics.js';
import { TransactionCoordinator } from './transactions/coordinator.js';
import { type ProduceOptions, Writes } from './writes.js';

export interface BrokerOptions {
  readonly dataDir: string;
  /** Keys that are not the broker's are passed over. */
  readonly config: RawConfig;
  readonly report: Reporter;
  readonly disk?: Disk;
  readonly now?: () => number;
  readonly compactor?: Compactor;
}

export interface NewTopic {
  /** Left out, `num.partitions`. */
  readonly partitions?: number;
  readonly config?: RawConfig;
}

interface Parts {
  readonly dataDir: DataDir;
  readonly settings: BrokerSettings;
  readonly defaults: RawConfig;
  readonly topics: Topics;
  readonly offsets: GroupOffsets;
  readonly budget: DiskBudget;
  readonly transactions: TransactionCoordinator;
}

/** The embedded broker: one node, one data directory. It checks and moves encoded batches. */
export class Broker {
  readonly dataDir: DataDir;
  readonly settings: BrokerSettings;
  /** What a topic gets for each key that it does not set. */
  readonly topicDefaults: TopicSettings;
  readonly topics: Topics;
  readonly groups: Coordinator;
  readonly transactions: TransactionCoordinator;
  readonly holds: Holds;
  readonly housekeeping: Housekeeping;
  readonly report: Reporter;
  readonly #writes: Writes;

  private constructor(
    { dataDir, settings, defaults, topics, offsets, budget, transactions }: Parts,
    options: BrokerOptions,
  ) {
    const { report, compactor = compactOffThread } = options;
    this.dataDir = dataDir;
    this.settings = settings;
    this.topicDefaults = settingsFrom(topicConfig, defaults);
    this.topics = topics;
    this.groups = new Coordinator(offsets, settings, (group) => this.holds.has(group));
    this.transactions = transactions;
    this.holds = new Holds(offsets);
    this.housekeeping = new Housekeeping({
      settings,
      topics,
      budget,
      transactions,
      holds: this.holds,
      compactor,
      report,
    });
    this.report = report;
    this.#writes = new Writes(budget, transactions);
  }

  static async open(options: BrokerOptions): Promise<Broker> {
    const { config, report, disk = localDisk, now = Date.now } = options;
    const settings = settingsFrom(brokerConfig, config);
    const defaults = topicDefaultsOf(settingsFrom(topicDefaultsConfig, config));
    const storage = createStorage(disk, report, now);
    const dataDir = await claimDataDir(disk, options.dataDir);
    let topics: Topics | undefined;
    try {
      topics = await Topics.open({ dataDir: dataDir.path, storage, defaults });
      const offsetsTopic =
        topics.find(GROUP_OFFSETS_TOPIC) ??
        (await topics.create(GROUP_OFFSETS_TOPIC, 1, INTERNAL_TOPIC_CONFIG));
      const offsets = await GroupOffsets.load(offsetsTopic.log(0));
      const budget = new DiskBudget(storage, dataDir.path, settings);
      await budget.measure();
      const transactions = await TransactionCoordinator.open({
        dataDir: dataDir.path,
        storage,
        settings,
        topics,
        offsets,
      });
      return new Broker({ dataDir, settings, defaults, topics, offsets, budget, transactions }, options);
    } catch (error) {
      await topics?.close().catch(() => {});
      await dataDir.unlock();
      throw error instanceof PartitionOfflineError ? new FatalError(error.message) : error;
    }
  }

  /** Starts retention, compaction and transactions' time-outs. Set the holds first. */
  start(): void {
    this.housekeeping.start();
  }

  createTopic(
    name: string,
    { partitions = this.settings['num.partitions'], config = {} }: NewTopic,
  ): Promise<Topic> {
    return isInternalTopic(name)
      ? this.topics.create(name, 1, INTERNAL_TOPIC_CONFIG)
      : this.topics.create(name, partitions, config);
  }

  /** The topic that a writer asks for: made as `wanted` says, or else if topics are made on first use. */
  async topicToWrite(name: string, wanted?: NewTopic): Promise<Topic> {
    const existing = this.topics.find(name);
    if (existing) return existing;
    if (!wanted && !this.settings['auto.create.topics.enable']) {
      const message = `There is no topic "${name}", and auto.create.topics.enable is false. Make it with: headrace topics create ${name}`;
      throw new BrokerError('UNKNOWN_TOPIC_OR_PARTITION', message);
    }
    return this.createTopic(name, wanted ?? {}).catch((error: unknown) => {
      if (isRefusal(error, 'TOPIC_ALREADY_EXISTS')) return this.topics.get(name);
      throw error;
    });
  }

  async deleteTopic(name: string): Promise<void> {
    const { id } = this.topics.get(name);
    await this.topics.delete(name);
    // Offsets that a full disk leaves behind name the old id, so no later topic inherits them.
    await this.groups.offsets.forgetTopic(id).catch((error: unknown) => {
      if (!isDiskFull(error)) throw error;
    });
  }

  /** Writes our own producers' batches, all or none. They are durable once the log's `durable` says so. */
  append(topic: Topic, partition: number, batches: readonly Batch[]): Promise<Appended> {
    return this.#writes.fromWorker(topic, partition, batches);
  }

  /**
   * Checks a client's batch and writes it, in the order of the calls. It is durable once the log's `durable`
   * says so. `bytes` is changed in place, and must not be reused until this settles.
   */
  produce(topic: Topic, partition: number, bytes: Buffer, options: ProduceOptions = {}): Promise<Appended> {
    return this.#writes.fromClient(topic, partition, bytes, options);
  }

  /** Deletes the records below `offset` (-1: all of them), and returns the new start offset once that is durable. */
  async deleteRecords(topic: Topic, partition: number, offset: number): Promise<number> {
    const log = topic.log(partition);
    if (!topic.settings['cleanup.policy'].includes('delete')) {
      throw new BrokerError(
        'POLICY_VIOLATION',
        `The cleanup.policy of topic "${topic.name}" does not include delete.`,
      );
    }
    log.deleteBefore(offset === -1 ? log.highWatermark : offset);
    const { startOffset } = log;
    await this.topics.checkpoint();
    return startOffset;
  }

  async close(): Promise<void> {
    try {
      this.groups.close();
      await this.housekeeping.stop();
      await this.transactions.close();
      await this.topics.close();
    } finally {
      await this.dataDir.unlock();
    }
  }
}
