import type { SerializedRecord } from '../../../core/cluster/client.js';
import type { Cluster } from '../../../core/cluster/cluster.js';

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
export class CompactedTopic {
  readonly #cluster: Cluster;
  readonly #name: string;
  readonly #latest = new Map<string, string>();
  #nextOffset = 0;

  private constructor(cluster: Cluster, name: string) {
    this.#cluster = cluster;
    this.#name = name;
  }

  static async open(cluster: Cluster, name: string): Promise<CompactedTopic> {
    const exists = (await cluster.listTopics()).some((topic) => topic.name === name);
    if (!exists) await cluster.createTopic(name, { partitions: 1, config: { 'cleanup.policy': 'compact' } });
    const topic = new CompactedTopic(cluster, name);
    await topic.readToEnd();
    return topic;
  }

  get latest(): ReadonlyMap<string, string> {
    return this.#latest;
  }

  /** Null deletes. */
  async put(key: string, value: string | null): Promise<void> {
    await this.#cluster.write([textRecord(this.#name, key, value)]);
    await this.readToEnd();
  }

  async readToEnd(): Promise<void> {
    for (;;) {
      const from = this.#nextOffset;
      const { records, nextOffset } = await this.#cluster.read(this.#name, 0, from);
      if (nextOffset === from) return;
      for (const { offset, key, value } of records) {
        // Another reader may have gone further meanwhile.
        if (offset < this.#nextOffset) continue;
        if (value === null) this.#latest.delete(String(key));
        else this.#latest.set(String(key), value.toString());
      }
      this.#nextOffset = Math.max(this.#nextOffset, nextOffset);
    }
  }
}
