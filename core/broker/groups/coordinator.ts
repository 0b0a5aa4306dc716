import { BrokerError } from '../errors.js';
import { Group } from './group.js';
import type { GroupLimits } from '../broker-config.js';
import { MemberMemory } from './member-memory.js';
import type { GroupOffsets, OffsetCommit } from './offsets.js';
import { CONSUMER, type GroupDescription, type GroupSummary, type Membership } from './protocol.js';
import { subscribedTopics } from './subscription.js';

interface Partition {
  readonly topic: string;
  readonly partition: number;
}

/** Consumer groups. Membership lives in memory, so after a restart members join again; offsets are durable. */
export class Coordinator {
  /** Only those with members, pending ones included. */
  readonly #groups = new Map<string, Group>();
  readonly #isSink: (id: string) => boolean;
  readonly #memory: MemberMemory;
  #closed = false;

  /** The worker's own sinks may always commit, however much other groups have stored. */
  constructor(
    readonly offsets: GroupOffsets,
    readonly limits: GroupLimits,
    isSink: (id: string) => boolean,
  ) {
    this.#isSink = isSink;
    this.#memory = new MemberMemory(limits['group.members.max.bytes']);
  }

  /** A group is kept only while it has members, so ask again for each request rather than hold on to it. */
  group(id: string): Group {
    return this.#groups.get(id) ?? this.#vacantGroup(id);
  }

  /** The groups that have members or offsets, by id. */
  list(): GroupSummary[] {
    return [...new Set([...this.#groups.keys(), ...this.offsets.groups()])].sort().map((id) => {
      const { state, protocolType } = this.group(id).describe();
      return { id, state, protocolType };
    });
  }

  describe(id: string): GroupDescription | undefined {
    return this.#exists(id) ? this.group(id).describe() : undefined;
  }

  /** Without a membership, as an administrator commits, the group must be empty. */
  async commit(
    id: string,
    membership: Membership | undefined,
    commits: readonly OffsetCommit[],
  ): Promise<void> {
    this.group(id).checkCommit(membership);
    if (!this.#isSink(id)) this.checkRoom(id, this.offsets.growthOf(id, commits));
    await this.offsets.commit(id, commits);
  }

  /** Throws unless the group's offsets may take this many more bytes. */
  checkRoom(id: string, bytes: number): void {
    if (!this.offsets.has(id)) this.#checkCount(this.offsets.groupCount);
    const max = this.limits['group.offsets.max.bytes'];
    if (bytes <= 0 || this.offsets.bytes + bytes <= max) return;
    const message = `Committed offsets have reached group.offsets.max.bytes (${max}). Delete groups that are no longer used.`;
    throw new BrokerError('INVALID_COMMIT_OFFSET_SIZE', message);
  }

  /** Forgets an empty group's offsets. */
  async delete(id: string): Promise<void> {
    if (!this.#existing(id).isEmpty) throw nonEmpty(id);
    await this.offsets.remove(id, this.offsets.partitionsOf(id));
  }

  /** Returns the topics whose offsets were kept because a member subscribes to them. */
  async deleteOffsets(id: string, partitions: readonly Partition[]): Promise<Set<string>> {
    const group = this.#existing(id);
    if (group.describe().protocolType !== CONSUMER) throw nonEmpty(id);
    const subscriptions = group.offers().map(subscribedTopics);
    const topics = [...new Set(partitions.map(({ topic }) => topic))];
    // A subscription that cannot be read may name any topic.
    const kept = new Set(topics.filter((topic) => subscriptions.some((each) => each?.has(topic) ?? true)));
    const doomed = new Set(partitions.map(keyOf));
    await this.offsets.remove(
      id,
      this.offsets.partitionsOf(id).filter((each) => doomed.has(keyOf(each)) && !kept.has(each.topic)),
    );
    return kept;
  }

  close(): void {
    this.#closed = true;
    for (const group of [...this.#groups.values()]) group.close();
  }

  #vacantGroup(groupId: string): Group {
    const occupy = (): void => {
      if (this.#closed) throw new BrokerError('COORDINATOR_NOT_AVAILABLE', 'The broker is stopping.');
      if (groupId === '') throw new BrokerError('INVALID_GROUP_ID', 'A group needs an id.');
      this.#checkCount(this.#groups.size);
      this.#groups.set(groupId, group);
    };
    const vacate = (): void => void this.#groups.delete(groupId);
    const home = { groupId, limits: this.limits, memory: this.#memory, occupy, vacate };
    const group = new Group(home, this.limits['group.initial.rebalance.delay.ms']);
    return group;
  }

  #checkCount(count: number): void {
    const max = this.limits['group.max.count'];
    if (count < max) return;
    const message = `There are already group.max.count (${max}) groups. Delete those that are no longer used.`;
    throw new BrokerError('POLICY_VIOLATION', message);
  }

  #exists(id: string): boolean {
    return this.#groups.has(id) || this.offsets.has(id);
  }

  #existing(id: string): Group {
    if (!this.#exists(id)) throw new BrokerError('GROUP_ID_NOT_FOUND', `There is no group "${id}".`);
    return this.group(id);
  }
}

function keyOf({ topic, partition }: Partition): string {
  return `${topic} ${partition}`;
}

function nonEmpty(id: string): BrokerError {
  return new BrokerError('NON_EMPTY_GROUP', `Group "${id}" has members; stop them first.`);
}
