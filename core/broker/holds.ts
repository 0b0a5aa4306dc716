import type { SegmentView } from '../log/partition-log.js';
import type { GroupOffsets } from './groups/offsets.js';
import type { Topic } from './topic.js';

/** The groups whose unread records retention and compaction wait for: the worker's own sinks. */
export class Holds {
  readonly #offsets: GroupOffsets;
  readonly #groups = new Map<string, (topic: string) => boolean>();

  constructor(offsets: GroupOffsets) {
    this.#offsets = offsets;
  }

  set(group: string, reads: ((topic: string) => boolean) | undefined): void {
    if (reads) this.#groups.set(group, reads);
    else this.#groups.delete(group);
  }

  has(group: string): boolean {
    return this.#groups.has(group);
  }

  /** The lowest offset that a holding group has yet to commit. */
  unreadFrom(topic: Topic, partition: number): number {
    return Math.min(
      ...this.#holders(topic).map((group) => this.#offsets.of(group, topic, partition)?.offset ?? 0),
    );
  }

  /** Returns the groups that have not read all of a segment that must go all the same. */
  async override(topic: Topic, partition: number, { baseOffset, endOffset }: SegmentView): Promise<string[]> {
    const committed = (group: string): number | undefined =>
      this.#offsets.of(group, topic, partition)?.offset;
    const behind = this.#holders(topic).filter((group) => (committed(group) ?? 0) < endOffset);
    // With no offset of its own (a negative one means none), a group would start at whatever is left and never learn of the gap.
    for (const group of behind.filter((name) => (committed(name) ?? -1) < 0)) {
      await this.#offsets.commit(group, [{ topic, partition, offset: baseOffset }]);
    }
    return behind;
  }

  #holders(topic: Topic): string[] {
    return [...this.#groups].flatMap(([group, reads]) => (reads(topic.name) ? [group] : []));
  }
}
