import { decodeBatches } from '../../log/batch/decode.js';
import { encodeBatches } from '../../log/batch/encode.js';
import { splitBatches } from '../../log/batch/header.js';
import type { PartitionLog } from '../../log/partition-log.js';
import type { Topic } from '../topic.js';

const READ_BYTES = 1024 * 1024;

/** A record's key in the group offsets topic, as JSON. */
interface OffsetKey {
  readonly group: string;
  readonly topic: string;
  readonly partition: number;
}

/** A record's value in the group offsets topic, as JSON. */
export interface CommittedOffset {
  /** An offset means nothing in another life of the topic. */
  readonly topicId: string;
  readonly offset: number;
  readonly metadata?: string;
}

export interface OffsetCommit {
  readonly topic: Topic;
  readonly partition: number;
  readonly offset: number;
  readonly metadata?: string;
}

type Change = readonly [OffsetKey, CommittedOffset | null];

/** Groups' committed offsets: a compacted topic, and in memory what is durable in it. */
export class GroupOffsets {
  readonly #log: PartitionLog;
  readonly #pending = new Set<string>();
  readonly #groups = new Map<string, Map<string, readonly [OffsetKey, CommittedOffset]>>();

  private constructor(log: PartitionLog) {
    this.#log = log;
  }

  static async load(log: PartitionLog): Promise<GroupOffsets> {
    const offsets = new GroupOffsets(log);
    for (let offset = log.startOffset; offset < log.highWatermark;) {
      const { records, nextOffset } = decodeBatches(await log.read(offset, READ_BYTES), offset);
      for (const { key, value } of records) {
        offsets.#apply([
          JSON.parse(String(key)) as OffsetKey,
          JSON.parse(String(value)) as CommittedOffset | null,
        ]);
      }
      offset = nextOffset;
    }
    return offsets;
  }

  of(group: string, topic: Topic, partition: number): CommittedOffset | undefined {
    const [, committed] = this.#groups.get(group)?.get(`${topic.name} ${partition}`) ?? [];
    return committed?.topicId === topic.id ? committed : undefined;
  }

  /** Whether an open transaction holds an offset for this partition. */
  isPending(group: string, topic: Topic, partition: number): boolean {
    return this.#pending.has(`${group} ${topic.name} ${partition}`);
  }

  /** The groups that have committed offsets. */
  groups(): string[] {
    return [...this.#groups.keys()];
  }

  /** The partitions for which a group has committed, in any life of their topics. */
  partitionsOf(group: string): { topic: string; partition: number }[] {
    return [...(this.#groups.get(group)?.values() ?? [])].map(([{ topic, partition }]) => ({
      topic,
      partition,
    }));
  }

  remove(group: string, partitions: readonly { topic: string; partition: number }[]): Promise<void> {
    return this.#store(partitions.map(({ topic, partition }) => [{ group, topic, partition }, null]));
  }

  /** Resolves when the offsets are durable. */
  commit(group: string, commits: readonly OffsetCommit[]): Promise<void> {
    return this.#store(
      commits.map(({ topic, partition, ...rest }) => [
        { group, topic: topic.name, partition },
        { topicId: topic.id, ...rest },
      ]),
    );
  }

  forgetTopic(topicId: string): Promise<void> {
    const all = [...this.#groups.values()].flatMap((offsets) => [...offsets.values()]);
    return this.#store(
      all.flatMap(([key, committed]) => (committed.topicId === topicId ? [[key, null]] : [])),
    );
  }

  async #store(changes: readonly Change[]): Promise<void> {
    if (changes.length === 0) return;
    const timestamp = this.#log.home.storage.now();
    const toJson = (part: object): Buffer => Buffer.from(JSON.stringify(part));
    const records = changes.map(([key, value]) => ({
      timestamp,
      key: toJson(key),
      value: value && toJson(value),
      headers: [],
    }));
    const { endOffset } = await this.#log.append(splitBatches(encodeBatches(records, Infinity)));
    await this.#log.durable(endOffset);
    for (const change of changes) this.#apply(change);
  }

  #apply([key, committed]: Change): void {
    const offsets = this.#groups.get(key.group) ?? new Map<string, readonly [OffsetKey, CommittedOffset]>();
    if (committed) offsets.set(`${key.topic} ${key.partition}`, [key, committed]);
    else offsets.delete(`${key.topic} ${key.partition}`);
    if (offsets.size > 0) this.#groups.set(key.group, offsets);
    else this.#groups.delete(key.group);
  }
}
