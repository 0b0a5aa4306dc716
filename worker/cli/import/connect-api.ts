import { isDeepStrictEqual } from 'node:util';
import type { GroupOffset, TopicInfo } from '../../../core/cluster/cluster.js';
import type { OutsidePartition } from '../../../core/cluster/kafka/outside-topics.js';
import { FatalError, type RawConfig, sleep, type SourcePosition } from '../../../core/sdk/index.js';
import type { ConnectorStatus } from '../../runtime/status.js';
import type { Api } from '../api.js';
import { HttpError } from './remote.js';

export const POLL_MS = 500;
const STOP_MS = 120_000;

export interface Listed {
  readonly name: string;
  readonly type: string;
  readonly config: RawConfig;
  readonly state: string;
}

/** A worker, Kafka Connect's or ours, through the routes that they share. */
export class ConnectApi {
  constructor(
    readonly title: string,
    readonly call: Api,
  ) {}

  async list(): Promise<Listed[]> {
    type Expanded = Record<string, { info?: { type: string; config: RawConfig }; status?: ConnectorStatus }>;
    const all = await this.call<Expanded>('GET', ['connectors'], { query: 'expand=info&expand=status' });
    if (
      typeof all !== 'object' ||
      Array.isArray(all) ||
      Object.values(all).some((each) => !each.info?.config)
    )
      throw new FatalError(
        `${this.title} does not list its connectors as Kafka Connect 2.3 and later do. Check the address.`,
      );
    return Object.entries(all)
      .map(([name, { info, status }]) => ({
        name,
        type: info?.type ?? '',
        config: info?.config ?? {},
        state: status?.connector.state ?? 'UNASSIGNED',
      }))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  async clusterId(): Promise<string | undefined> {
    return (await this.call<{ kafka_cluster_id?: string }>('GET', [])).kafka_cluster_id;
  }

  /** Only Headrace has this route. */
  async isEmbedded(): Promise<boolean> {
    return (await this.call<{ kind: string }>('GET', ['backend'])).kind === 'embedded';
  }

  /** Only Headrace has this route. */
  async userTopics(): Promise<TopicInfo[]> {
    return (await this.call<TopicInfo[]>('GET', ['topics'])).filter(({ internal }) => !internal);
  }

  /** Each ends where its committed records do. Only Headrace has this route. */
  async partitions(topics: readonly string[]): Promise<OutsidePartition[]> {
    return (await this.userTopics())
      .filter(({ name }) => topics.includes(name))
      .flatMap(({ name: topic, partitions }) =>
        partitions.map(({ partition, startOffset, stableOffset: endOffset }) => ({
          topic,
          partition,
          startOffset,
          endOffset,
        })),
      );
  }

  /** Undefined where the worker does not track them. */
  async topics(name: string): Promise<string[] | undefined> {
    try {
      return (
        (await this.call<Record<string, { topics: string[] }>>('GET', ['connectors', name, 'topics']))[name]
          ?.topics ?? []
      );
    } catch (error) {
      if (error instanceof HttpError && error.status === 403) return undefined;
      throw error;
    }
  }

  async offsets(name: string): Promise<SourcePosition[]> {
    try {
      const { offsets } = await this.call<{ offsets: SourcePosition[] }>('GET', [
        'connectors',
        name,
        'offsets',
      ]);
      return offsets.filter(({ offset }) => offset !== null);
    } catch (error) {
      if (!(error instanceof HttpError && error.status === 404)) throw error;
      throw new FatalError(
        `${this.title} does not show the offsets of ${name}. Moving a connector needs Kafka Connect 3.6 or later.`,
      );
    }
  }

  async sinkOffsets(name: string): Promise<GroupOffset[]> {
    return (await this.offsets(name)).map(({ partition, offset }) => ({
      topic: String(partition.kafka_topic),
      partition: Number(partition.kafka_partition),
      offset: Number(offset?.kafka_offset),
    }));
  }

  async setOffsets(name: string, offsets: readonly SourcePosition[]): Promise<void> {
    if (offsets.length > 0) await this.call('PATCH', ['connectors', name, 'offsets'], { body: { offsets } });
  }

  setSinkOffsets(name: string, offsets: readonly GroupOffset[]): Promise<void> {
    return this.setOffsets(
      name,
      offsets.map(({ topic, partition, offset }) => ({
        partition: { kafka_topic: topic, kafka_partition: partition },
        offset: { kafka_offset: offset },
      })),
    );
  }

  /** Resolves when its tasks are gone and its offsets have settled, since a task commits last as it stops. */
  async stop(name: string): Promise<void> {
    await this.call('PUT', ['connectors', name, 'stop']);
    const deadline = Date.now() + STOP_MS;
    for (let before: SourcePosition[] | undefined; Date.now() < deadline; await sleep(POLL_MS)) {
      const { connector, tasks } = await this.call<ConnectorStatus>('GET', ['connectors', name, 'status']);
      const offsets =
        connector.state === 'STOPPED' && tasks.length === 0 ? await this.offsets(name) : undefined;
      if (offsets && isDeepStrictEqual(offsets, before)) return;
      before = offsets;
    }
    throw new FatalError(`${name} on ${this.title} did not stop within ${STOP_MS / 1000} s.`);
  }

  /** Puts a stopped connector in the state that it, or its twin, had before. */
  async restore(name: string, state: string): Promise<void> {
    if (state !== 'STOPPED')
      await this.call('PUT', ['connectors', name, state === 'PAUSED' ? 'pause' : 'resume']);
  }
}
