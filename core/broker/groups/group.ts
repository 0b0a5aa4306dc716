import { randomUUID } from 'node:crypto';
import { BrokerError } from '../errors.js';
import { electProtocol, type JoinRequest, type JoinResult, type Membership } from './protocol.js';

const NO_ASSIGNMENT = Buffer.alloc(0);

interface Reply<T> {
  resolve(answer: T): void;
  reject(error: Error): void;
}

interface Member {
  readonly id: string;
  request: JoinRequest;
  assignment: Buffer;
  session: NodeJS.Timeout | undefined;
}

type GroupState =
  | { readonly kind: 'empty' }
  | {
      readonly kind: 'joining';
      readonly isNew: boolean;
      readonly deadline: NodeJS.Timeout;
      readonly joined: Map<Member, Reply<JoinResult>>;
    }
  | {
      readonly kind: 'syncing';
      readonly deadline: NodeJS.Timeout;
      readonly waiting: Map<Member, Reply<Buffer>>;
    }
  | { readonly kind: 'stable' };

/** One consumer group's membership: who is in it, in which generation, and what the leader assigned to each. */
export class Group {
  readonly #initialDelayMs: number;
  /** The first is the leader. */
  readonly #members = new Map<string, Member>();
  readonly #watchers = new Set<() => void>();
  #state: GroupState = { kind: 'empty' };
  #generation = 0;

  constructor(initialDelayMs: number) {
    this.#initialDelayMs = initialDelayMs;
  }

  get isEmpty(): boolean {
    return this.#state.kind === 'empty';
  }

  /** Calls back when a rebalance starts, for members that need not wait for their next heartbeat to hear of it. */
  watch(watcher: () => void): () => void {
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }

  /** The id comes at once, so that a member can leave while it waits for the others. */
  join(request: JoinRequest): { memberId: string; joined: Promise<JoinResult> } {
    const known = request.memberId === undefined ? undefined : this.#member(request.memberId);
    const others = [...this.#members.values()]
      .filter((member) => member !== known)
      .map((member) => member.request);
    const agreed = electProtocol([request, ...others].map(({ protocols }) => protocols));
    if (agreed === undefined || others.some(({ protocolType }) => protocolType !== request.protocolType)) {
      throw new BrokerError(
        'INCONSISTENT_GROUP_PROTOCOL',
        "The group's members share no assignment protocol with this one.",
      );
    }
    const member = known ?? {
      id: `${request.clientId}-${randomUUID()}`,
      request,
      assignment: NO_ASSIGNMENT,
      session: undefined,
    };
    member.request = request;
    this.#members.set(member.id, member);
    const joined = new Promise<JoinResult>((resolve, reject) => {
      const replies = this.#rebalance();
      replies.get(member)?.reject(new BrokerError('REBALANCE_IN_PROGRESS'));
      replies.set(member, { resolve, reject });
      clearTimeout(member.session);
      this.#completeJoinIfReady();
    });
    return { memberId: member.id, joined };
  }

  /** The leader brings everyone's assignment; each member gets its own. */
  async sync(membership: Membership, assignments: ReadonlyMap<string, Buffer>): Promise<Buffer> {
    const member = this.#current(membership);
    const state = this.#state;
    if (state.kind === 'stable') return member.assignment;
    if (state.kind !== 'syncing') throw new BrokerError('REBALANCE_IN_PROGRESS');
    if (member !== this.#leader) {
      state.waiting.get(member)?.reject(new BrokerError('REBALANCE_IN_PROGRESS'));
      clearTimeout(member.session);
      return new Promise((resolve, reject) => state.waiting.set(member, { resolve, reject }));
    }
    clearTimeout(state.deadline);
    this.#state = { kind: 'stable' };
    for (const each of this.#members.values()) {
      each.assignment = assignments.get(each.id) ?? NO_ASSIGNMENT;
      state.waiting.get(each)?.resolve(each.assignment);
      this.#keepAlive(each);
    }
    return member.assignment;
  }

  heartbeat(membership: Membership): void {
    this.#current(membership);
    if (this.#state.kind === 'joining') throw new BrokerError('REBALANCE_IN_PROGRESS');
  }

  /** A member may commit until the next generation forms, and again once it has its assignment in that one. */
  checkCommit(membership: Membership | undefined): void {
    if (membership === undefined) {
      if (!this.isEmpty)
        throw new BrokerError('UNKNOWN_MEMBER_ID', 'The group has members; stop them first.');
      return;
    }
    this.#current(membership);
    if (this.#state.kind === 'syncing') throw new BrokerError('REBALANCE_IN_PROGRESS');
  }

  leave(memberId: string): void {
    const member = this.#member(memberId);
    this.#rebalance();
    this.#remove(member);
    this.#completeJoinIfReady();
  }

  close(): void {
    for (const id of [...this.#members.keys()]) if (this.#members.has(id)) this.leave(id);
  }

  get #leader(): Member | undefined {
    return this.#members.values().next().value;
  }

  #member(id: string): Member {
    const member = this.#members.get(id);
    if (!member) throw new BrokerError('UNKNOWN_MEMBER_ID');
    return member;
  }

  #current({ memberId, generation }: Membership): Member {
    const member = this.#member(memberId);
    if (generation !== this.#generation) throw new BrokerError('ILLEGAL_GENERATION');
    this.#keepAlive(member);
    return member;
  }

  /** A member that is waiting for our answer cannot be expected to send heartbeats. */
  #keepAlive(member: Member): void {
    const state = this.#state;
    clearTimeout(member.session);
    if (
      (state.kind === 'joining' && state.joined.has(member)) ||
      (state.kind === 'syncing' && state.waiting.has(member))
    )
      return;
    member.session = setTimeout(() => this.leave(member.id), member.request.sessionTimeoutMs);
  }

  /** Starts a rebalance unless one is under way, and returns the members that have joined it. */
  #rebalance(): Map<Member, Reply<JoinResult>> {
    const before = this.#state;
    if (before.kind === 'joining') return before.joined;
    const isNew = before.kind === 'empty';
    const deadline = setTimeout(
      () => this.#completeJoin(),
      isNew ? this.#initialDelayMs : this.#rebalanceTimeoutMs(),
    );
    const joined = new Map<Member, Reply<JoinResult>>();
    this.#state = { kind: 'joining', isNew, deadline, joined };
    if (before.kind === 'syncing') {
      clearTimeout(before.deadline);
      for (const [member, reply] of before.waiting) {
        reply.reject(new BrokerError('REBALANCE_IN_PROGRESS'));
        this.#keepAlive(member);
      }
    }
    for (const watcher of this.#watchers) queueMicrotask(watcher);
    return joined;
  }

  #rebalanceTimeoutMs(): number {
    return Math.max(0, ...[...this.#members.values()].map(({ request }) => request.rebalanceTimeoutMs));
  }

  #completeJoinIfReady(): void {
    const state = this.#state;
    if (state.kind !== 'joining' || state.joined.size < this.#members.size) return;
    const expected = [...this.#members.values()].map(({ request }) => request.expectedMembers ?? Infinity);
    if (!state.isNew || expected.every((count) => count <= this.#members.size)) this.#completeJoin();
  }

  #completeJoin(): void {
    const state = this.#state;
    if (state.kind !== 'joining') return;
    clearTimeout(state.deadline);
    for (const member of [...this.#members.values()]) if (!state.joined.has(member)) this.#remove(member);
    const generation = ++this.#generation;
    const members = [...this.#members.values()];
    const protocol = electProtocol(members.map(({ request }) => request.protocols));
    const leader = this.#leader;
    if (!leader || protocol === undefined) {
      this.#state = { kind: 'empty' };
      return;
    }

    const deadline = setTimeout(() => this.leave(leader.id), this.#rebalanceTimeoutMs());
    this.#state = { kind: 'syncing', deadline, waiting: new Map() };
    const all = members.map(({ id, request }) => ({
      memberId: id,
      metadata: request.protocols.find(({ name }) => name === protocol)?.metadata ?? NO_ASSIGNMENT,
    }));
    for (const [member, reply] of state.joined) {
      this.#keepAlive(member);
      reply.resolve({
        memberId: member.id,
        generation,
        protocol,
        leaderId: leader.id,
        members: member === leader ? all : [],
      });
    }
  }

  #remove(member: Member): void {
    clearTimeout(member.session);
    this.#members.delete(member.id);
    if (this.#state.kind !== 'joining') return;
    this.#state.joined.get(member)?.reject(new BrokerError('UNKNOWN_MEMBER_ID'));
    this.#state.joined.delete(member);
  }
}
