import { isInternalTopic } from '../../broker/topic-rules.js';
import { DECODE_BYTES } from '../../log/batch/decode.js';
import { decodeCommitted } from '../../log/read-committed.js';
import {
  declaredKeys,
  FatalError,
  type RawConfig,
  settingsFrom,
  type StoredRecord,
} from '../../sdk/index.js';
import type { Slot } from '../assignment.js';
import type { Backend, Session, SessionOptions } from '../backend.js';
import type { SerializedRecord, TopicSpec } from '../client.js';
import {
  type DiskUsage,
  type GroupInfo,
  type GroupOffset,
  RefusedError,
  type TopicAlteration,
  type TopicInfo,
  type Wait,
} from '../cluster.js';
import type { GroupMembership, GroupOptions } from '../group.js';
import { bytesOf } from '../link/link.js';
import type { Replication } from '../replication.js';
import { STATE_TOPICS, type StateTopics } from '../topic-names.js';
import { type Patience, upTo } from './brokers.js';
import { type Client, newClient } from './client.js';
import { describeAllGroups } from './describe-groups.js';
import { describeTopics } from './describe-topics.js';
import { asRefusal, isKafkaError, KafkaError, noSuchTopic } from './errors.js';
import { fetchFrom } from './fetch.js';
import { GroupMember } from './group-member.js';
import { deleteCommits, fetchCommits, outsider, storeCommits } from './group-offsets.js';
import { offsetAt } from './offsets.js';
import { OwnWrites } from './own-writes.js';
import { replicationOf } from './replication.js';
import { openSession } from './session.js';
import { connectionConfig, describeAddress } from './settings.js';
import { alterTopic, createTopic, deleteTopic } from './topic-changes.js';

export interface KafkaClusterOptions {
  /** Java's client properties. Other keys are passed over. */
  readonly config: RawConfig;
  readonly stateTopics?: StateTopics;
  readonly report?: { warn(message: string): void };
}

/** A Kafka cluster, as the worker's main thread sees it. */
export class KafkaCluster implements Backend {
  readonly kind = 'kafka';
  readonly stateTopics: StateTopics;
  readonly replication: Replication;
  readonly #options: KafkaClusterOptions;
  readonly #connection: RawConfig;
  readonly #client: Client;
  readonly #writes: OwnWrites;

  private constructor(options: KafkaClusterOptions) {
    const keys = new Set(declaredKeys(connectionConfig));
    this.#options = options;
    this.#connection = Object.fromEntries(Object.entries(options.config).filter(([key]) => keys.has(key)));
    this.#client = newClient(settingsFrom(connectionConfig, this.#connection));
    this.#writes = new OwnWrites(this.#client);
    this.stateTopics = options.stateTopics ?? STATE_TOPICS;
    this.replication = replicationOf(this.#client, (attempt) => this.#persist(attempt));
  }

  /** Throws a FatalError that says what to check if the cluster cannot be reached, or refuses the login. */
  static async open(options: KafkaClusterOptions): Promise<KafkaCluster> {
    const cluster = new KafkaCluster(options);
    const { brokers, metadata } = cluster.#client;
    const { settings } = brokers;
    try {
      await brokers.persist(upTo(settings['default.api.timeout.ms']), () => metadata.refresh([]));
      return cluster;
    } catch (error) {
      brokers.close();
      if (!(error instanceof KafkaError)) throw error;
      const addresses = settings['bootstrap.servers'].map(describeAddress).join();
      throw new FatalError(
        `${error.message} Check that the cluster is running, bootstrap.servers (${addresses}) and security.protocol (${settings['security.protocol']}).`,
      );
    }
  }

  get id(): string {
    return this.#client.metadata.clusterId;
  }

  /** Retention and compaction are the brokers' job. */
  start(): void {}

  /** Kafka's retention waits for nobody. A sink that it overtakes fails, and names the gap. */
  holdRetention(): void {}

  connect(options: SessionOptions): Session {
    return openSession({ connection: this.#connection, isInternal: this.#isInternal }, options);
  }

  joinGroup(options: GroupOptions): GroupMembership {
    const { brokers } = newClient({ ...this.#client.brokers.settings, 'client.id': options.clientId });
    this.#client.brokers.closed.addEventListener('abort', () => brokers.close(), { signal: brokers.closed });
    let told: string | undefined;
    const member = new GroupMember(brokers, options, (reason) => {
      if (reason !== undefined && reason !== told) this.#options.report?.warn(`${reason} Retrying.`);
      told = reason;
    });
    return {
      get isCurrent() {
        return member.isCurrent;
      },
      rejoin: () => member.rejoin(),
      leave: () => member.leave().finally(() => brokers.close()),
    };
  }

  listTopics(): Promise<TopicInfo[]> {
    return this.#persist(() => describeTopics(this.#client, null, this.#isInternal));
  }

  async describeTopic(name: string): Promise<TopicInfo> {
    const [topic] = await this.#persist(() => describeTopics(this.#client, [name], this.#isInternal));
    if (!topic) throw noSuchTopic(name);
    return topic;
  }

  createTopic(name: string, spec: TopicSpec): Promise<void> {
    return this.#inTime((patience) => createTopic(this.#client, name, spec, patience));
  }

  alterTopic(name: string, alteration: TopicAlteration): Promise<void> {
    return this.#inTime((patience) => alterTopic(this.#client, name, alteration, patience));
  }

  deleteTopic(name: string): Promise<void> {
    return this.#inTime((patience) => deleteTopic(this.#client, name, patience));
  }

  write(records: readonly SerializedRecord[]): Promise<void> {
    return this.#inTime((patience) => this.#writes.write(records, patience));
  }

  skipTo(): Promise<void> {
    return Promise.reject(
      new RefusedError('invalid', 'A Kafka cluster chooses its own offsets, and cannot skip any.'),
    );
  }

  read(
    topic: string,
    partition: number,
    offset: number,
    wait?: Wait,
  ): Promise<{ records: StoredRecord[]; nextOffset: number }> {
    const { brokers, metadata } = this.#client;
    const nothing = { records: [], nextOffset: offset };
    return this.#persist(async (isRetry) => {
      if (isRetry) metadata.doubt([topic]);
      try {
        const { leader, topicId } = await metadata.leaderOf({ topic, partition });
        const options = wait?.signal?.aborted
          ? { waitMs: 0 }
          : { waitMs: wait?.ms ?? 0, signal: wait?.signal };
        const [result] = await fetchFrom(brokers, leader, [{ topic, topicId, partition, offset }], options);
        if (isKafkaError(result?.error, 'OFFSET_OUT_OF_RANGE'))
          throw new RefusedError('invalid', `Offset ${offset} is out of the range of ${topic}-${partition}.`);
        if (result?.error) throw result.error;
        if (!result?.chunk) return nothing;
        const { records, nextOffset } = decodeCommitted(
          { ...result.chunk, bytes: bytesOf(result.chunk) },
          offset,
          DECODE_BYTES,
        );
        return { records, nextOffset };
      } catch (error) {
        if (wait?.signal?.aborted && !(error instanceof RefusedError)) return nothing;
        throw error;
      }
    });
  }

  endOffset(topic: string, partition: number): Promise<number> {
    return this.#inTime((patience) => offsetAt(this.#client, { topic, partition }, 'end', patience));
  }

  async offsetForTime(topic: string, partition: number, timestamp: number): Promise<number | undefined> {
    const offset = await this.#inTime((patience) =>
      offsetAt(this.#client, { topic, partition }, { timestamp }, patience),
    );
    return offset < 0 ? undefined : offset;
  }

  /** Of the log directory that has the least room. */
  async diskUsage(): Promise<DiskUsage> {
    const [fullest] = (await this.replication.logDirs()).sort((a, b) => a.freeBytes - b.freeBytes);
    if (!fullest)
      throw new RefusedError('invalid', "This login may not describe the cluster's log directories.");
    return fullest;
  }

  listGroups(): Promise<GroupInfo[]> {
    return this.#persist(() => describeAllGroups(this.#client));
  }

  async groupOffsets(group: string): Promise<GroupOffset[]> {
    const commits = await this.#persist(() => fetchCommits(this.#client.brokers, group));
    return commits
      .map(({ topic, partition, offset }) => ({ topic, partition, offset }))
      .sort((a, b) => (a.topic === b.topic ? a.partition - b.partition : a.topic < b.topic ? -1 : 1));
  }

  setGroupOffsets(group: string, offsets: readonly GroupOffset[]): Promise<void> {
    const { brokers, metadata } = this.#client;
    return this.#persist(async () => {
      const existing = await metadata.refresh([...new Set(offsets.map(({ topic }) => topic))]);
      const stray = offsets.find(
        ({ topic, partition }) => !existing.find(({ name }) => name === topic)?.partitions[partition],
      );
      if (stray)
        throw new RefusedError(
          'not-found',
          `There is no partition ${stray.partition} of topic "${stray.topic}".`,
        );
      if (offsets.length > 0)
        await storeCommits(
          brokers,
          outsider(group),
          offsets.map((each) => ({ ...each, metadata: '' })),
        );
    });
  }

  deleteGroupOffsets(group: string, slots: readonly Slot[]): Promise<void> {
    return this.#persist(() => deleteCommits(this.#client.brokers, group, slots));
  }

  async close(): Promise<void> {
    this.#client.brokers.close();
  }

  readonly #isInternal = (name: string): boolean =>
    isInternalTopic(name) || name === '__share_group_state' || Object.values(this.stateTopics).includes(name);

  async #inTime<T>(work: (patience: Patience) => Promise<T>): Promise<T> {
    try {
      return await work(upTo(this.#client.brokers.settings['default.api.timeout.ms']));
    } catch (error) {
      throw asRefusal(error);
    }
  }

  #persist<T>(attempt: (isRetry: boolean) => Promise<T>): Promise<T> {
    return this.#inTime((patience) => this.#client.brokers.persist(patience, attempt));
  }
}
