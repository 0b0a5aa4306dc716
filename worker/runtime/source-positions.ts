import type { SerializedRecord } from '../../core/cluster/client.js';
import { RefusedError, type TopicInfo } from '../../core/cluster/cluster.js';
import { FatalError, messageOf, type SourcePosition } from '../../core/sdk/index.js';
import type { Services } from './services.js';
import type { Setup } from './setup.js';
import { textRecord } from './stores/compacted-topic.js';
import {
  listPositions,
  positionKey,
  positionRecord,
  readPositions,
  type StoredPositions,
} from './stores/positions.js';
import { stateSpec } from './stores/state-topics.js';

const KEY = 'offsets.storage.topic';

/**
 * Where one source's positions are. They are always in the worker's topic. A source may name a topic of its own, which is
 * written in the same step and outranks the worker's; so the key can be added or removed without a loss.
 */
export class SourcePositions {
  readonly #services: Services;
  readonly #name: string;
  readonly #own: string | undefined;

  constructor(services: Services, { name, validation }: Setup) {
    const own = validation.resolved[KEY]?.trim() || undefined;
    this.#services = services;
    this.#name = name;
    this.#own = own === services.positions.name ? undefined : own;
  }

  async read(signal?: AbortSignal): Promise<StoredPositions> {
    const stored = new Map(await readPositions(this.#services.positions, this.#name, signal));
    // A key in another spelling is Kafka Connect's, so whatever this worker has stored is newer.
    for (const { key, spelling, json } of await this.#readOwn(signal))
      if (key === spelling || !stored.has(key)) stored.set(key, json);
    return stored;
  }

  /** The topics that each position goes to. It makes the source's own if that is missing. */
  async topics(): Promise<string[]> {
    const { cluster, positions, workerConfig } = this.#services;
    if (this.#own === undefined) return [positions.name];
    if (!(await this.#describeOwn())) {
      const replicas = (await cluster.describeTopic(positions.name)).partitions[0]?.replicas.length ?? 1;
      const spec = { ...stateSpec('positions', workerConfig, replicas), partitions: 1 };
      await cluster.createTopic(this.#own, spec).catch((error: unknown) => {
        if (!(error instanceof RefusedError) || error.kind === 'unavailable') throw error;
        if (error.kind !== 'conflict') throw new FatalError(`${messageOf(error)} (${KEY})`);
      });
    }
    return [positions.name, this.#own];
  }

  /** What stores these positions, and removes any other spelling of their keys. */
  async recordsFor(positions: readonly SourcePosition[]): Promise<SerializedRecord[]> {
    const keys = new Set(positions.map(({ partition }) => positionKey(this.#name, partition)));
    const topics = await this.topics();
    const stale = (await this.#readOwn()).filter(({ key, spelling }) => key !== spelling && keys.has(key));
    return [
      ...stale.map(({ topic, spelling }) => textRecord(topic, spelling, null)),
      ...topics.flatMap((topic) => positions.map((position) => positionRecord(topic, this.#name, position))),
    ];
  }

  async #readOwn(signal?: AbortSignal): Promise<Record<'topic' | 'key' | 'spelling' | 'json', string>[]> {
    const info = await this.#describeOwn();
    if (!info) return [];
    const { SharedTopic } = await import('./stores/shared-topic.js');
    const stored = await readPositions(new SharedTopic(this.#services.cluster, info), this.#name, signal);
    return [...stored].flatMap(([spelling, json]) =>
      listPositions(new Map([[spelling, json]])).map(({ partition }) => ({
        topic: info.name,
        key: positionKey(this.#name, partition),
        spelling,
        json,
      })),
    );
  }

  async #describeOwn(): Promise<TopicInfo | undefined> {
    if (this.#own === undefined) return undefined;
    const info = await this.#services.cluster.describeTopic(this.#own).catch((error: unknown) => {
      if (error instanceof RefusedError && error.kind === 'not-found') return undefined;
      throw error;
    });
    if (info && (info.internal || info.config['cleanup.policy'] !== 'compact'))
      throw new FatalError(
        `Topic "${info.name}" (${KEY}) must have cleanup.policy=compact, and hold only positions.`,
      );
    return info;
  }
}
