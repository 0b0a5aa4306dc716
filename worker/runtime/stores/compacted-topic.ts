import pLimit from 'p-limit';
import type { SerializedRecord, TopicSpec } from '../../../core/cluster/client.js';
import { type Cluster, RefusedError } from '../../../core/cluster/cluster.js';

export const COMPACTED: TopicSpec = { partitions: 1, config: { 'cleanup.policy': 'compact' } };

export const TRANSACTION_WAIT_MS = 500;

export function stillOpen(topic: string): RefusedError {
  return new RefusedError('unavailable', `A transaction is still open in topic ${topic}. Try again.`);
}

export function textRecord(topic: string, key: string, value: string | null): SerializedRecord {
  return {
    topic,
    timestamp: Date.now(),
    key: Buffer.from(key),
    value: value === null ? null : Buffer.from(value),
    headers: [],
  };
}

/** An internal topic as a map of text to text. It shows only what it has read back, so only what is durable. */
export interface StateTopic {
  readonly name: string;
  readonly latest: ReadonlyMap<string, string>;
  /** Those that its keys are spread over. It may have more. */
  readonly partitions: readonly number[];
  write(records: readonly SerializedRecord[]): Promise<void>;
  /** Takes in all that was written before the call. Where that means waiting for others, the signal ends the wait. */
  readToEnd(signal?: AbortSignal): Promise<void>;
}

/** One of the embedded broker's, which only this worker writes. */
export class CompactedTopic implements StateTopic {
  readonly partitions = [0];
  readonly #cluster: Cluster;
  readonly #reading = pLimit(1);
  #latest = new Map<string, string>();
  #nextOffset = 0;

  private constructor(
    cluster: Cluster,
    readonly name: string,
  ) {
    this.#cluster = cluster;
  }

  static async open(cluster: Cluster, name: string): Promise<CompactedTopic> {
    const exists = (await cluster.listTopics()).some((topic) => topic.name === name);
    if (!exists) await cluster.createTopic(name, COMPACTED);
    const topic = new CompactedTopic(cluster, name);
    await topic.readToEnd();
    return topic;
  }

  get latest(): ReadonlyMap<string, string> {
    return this.#latest;
  }

  /** Null deletes. */
  put(key: string, value: string | null): Promise<void> {
    return this.write([textRecord(this.name, key, value)]);
  }

  async write(records: readonly SerializedRecord[]): Promise<void> {
    if (records.length > 0) await this.#cluster.write(records);
    await this.readToEnd();
  }

  /** An open transaction hides the commits that follow it, so this waits until it has ended. */
  async readToEnd(signal?: AbortSignal): Promise<void> {
    const end = await this.#cluster.endOffset(this.name, 0);
    for (await this.#readOn(); this.#nextOffset < end; await this.#readOn()) {
      if (signal?.aborted) throw stillOpen(this.name);
      await this.#cluster.read(this.name, 0, this.#nextOffset, { ms: TRANSACTION_WAIT_MS, signal });
    }
  }

  #readOn(): Promise<void> {
    return this.#reading(async () => {
      let [entries, from] = [this.#latest, this.#nextOffset];
      for (let isFromStart = from === 0; ;) {
        const { records, nextOffset } = await this.#cluster.read(this.name, 0, from);
        if (nextOffset === from) break;
        // What compaction has removed unread may have been a tombstone, which only a fresh reading makes up for.
        if (!isFromStart && records.length < nextOffset - from) {
          [entries, from, isFromStart] = [new Map<string, string>(), 0, true];
          continue;
        }
        for (const { key, value } of records) {
          if (value === null) entries.delete(String(key));
          else entries.set(String(key), value.toString());
        }
        from = nextOffset;
      }
      [this.#latest, this.#nextOffset] = [entries, from];
    });
  }
}
