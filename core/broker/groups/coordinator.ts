import { Group } from './group.js';
import type { GroupOffsets, OffsetCommit } from './offsets.js';
import type { Membership } from './protocol.js';

/** Consumer groups. Membership lives in memory, so after a restart members join again; offsets are durable. */
export class Coordinator {
  readonly #groups = new Map<string, Group>();
  readonly #initialDelayMs: number;

  constructor(
    readonly offsets: GroupOffsets,
    initialDelayMs: number,
  ) {
    this.#initialDelayMs = initialDelayMs;
  }

  group(id: string): Group {
    const group = this.#groups.get(id) ?? new Group(this.#initialDelayMs);
    this.#groups.set(id, group);
    return group;
  }

  /** Without a membership, as an administrator commits, the group must be empty. */
  async commit(
    id: string,
    membership: Membership | undefined,
    commits: readonly OffsetCommit[],
  ): Promise<void> {
    this.group(id).checkCommit(membership);
    await this.offsets.commit(id, commits);
  }

  close(): void {
    for (const group of this.#groups.values()) group.close();
  }
}
