import { type Batch, checkCrc, MAX_BATCH_BYTES } from '../log/batch/header.js';
import type { Compactor } from '../log/compaction/job.js';
import { compactOffThread } from '../log/compaction/off-thread.js';
import { type Disk, localDisk } from '../log/disk.js';
import { PartitionOfflineError } from '../log/errors.js';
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
import { GROUP_OFFSETS_TOPIC, isInternalTopic } from './topic-rules.js';
import { Topics } from './topics.js';

/** Spelt out in full, so that no broker-wide default can make an internal topic lose data. Small segments keep it quick to load. */
const INTERNAL_TOPIC_CONFIG: RawConfig = {
  'cleanup.policy': 'compact',
  'segment.bytes': String(4 * 2 ** 20),
  'min.compaction.lag.ms': '0',
  'min.cleanable.dirty.ratio': '0.5',
  'max.message.bytes': String(MAX_BATCH_BYTES),
};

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
  readonly topics: Topics;
  readonly offsets: GroupOffsets;
  readonly budget: DiskBudget;
}

/** The embedded broker: one node, one data directory. It moves encoded batches and never decodes users' records. */
export class Broker {
  readonly dataDir: DataDir;
  readonly settings: BrokerSettings;
  readonly topics: Topics;
  readonly groups: Coordinator;
  readonly holds: Holds;
  readonly housekeeping: Housekeeping;
  readonly report: Reporter;
  readonly #budget: DiskBudget;

  private constructor({ dataDir, settings, topics, offsets, budget }: Parts, options: BrokerOptions) {
    const { report, compactor = compactOffThread } = options;
    this.dataDir = dataDir;
    this.settings = settings;
    this.topics = topics;
    this.groups = new Coordinator(offsets, settings['group.initial.rebalance.delay.ms']);
    this.holds = new Holds(offsets);
    this.housekeeping = new Housekeeping({ topics, budget, holds: this.holds, compactor, report });
    this.report = report;
    this.#budget = budget;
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
      return new Broker({ dataDir, settings, topics, offsets, budget }, options);
    } catch (error) {
      await topics?.close().catch(() => {});
      await dataDir.unlock();
      throw error instanceof PartitionOfflineError ? new FatalError(error.message) : error;
    }
  }

  /** Starts retention and compaction. Set the holds first. */
  start(): void {
    this.housekeeping.start(this.settings);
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
    await this.groups.offsets.forgetTopic(id);
  }

  /** Checks batches and writes them, all or none. They are durable once the log's `durable` says so. */
  async append(topic: Topic, partition: number, batches: readonly Batch[]): Promise<Appended> {
    const log = topic.log(partition);
    const limit = topic.settings['max.message.bytes'];
    let size = 0;
    for (const { bytes } of batches) {
      if (bytes.length > limit) {
        const cure = `headrace topics alter ${topic.name} --config max.message.bytes=${Math.min(2 * bytes.length, MAX_BATCH_BYTES)}`;
        const message = `A record takes ${bytes.length} bytes, and max.message.bytes of topic "${topic.name}" is ${limit}. Raise it: ${cure}`;
        throw new BrokerError('MESSAGE_TOO_LARGE', message);
      }
      checkCrc(bytes);
      size += bytes.length;
    }
    return isInternalTopic(topic.name)
      ? log.append(batches)
      : this.#budget.spend(size, () => log.append(batches));
  }

  async close(): Promise<void> {
    try {
      this.groups.close();
      await this.housekeeping.stop();
      await this.topics.close();
    } finally {
      await this.dataDir.unlock();
    }
  }
}
