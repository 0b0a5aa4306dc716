import { BrokerError, type BrokerErrorCode } from '../errors.js';
import { generationOf, type GroupState, type Joining, joinResult } from './group-state.js';
import { type Member, NO_BYTES } from './member.js';
import { electProtocol, type JoinResult } from './protocol.js';
import type { Roster } from './roster.js';

/** Moves a group from one generation to the next, and keeps its clocks. Requests reach it already checked. */
export class Rebalancer {
  readonly #roster: Roster;
  readonly #initialDelayMs: number;
  #state: GroupState = { kind: 'empty' };

  constructor(roster: Roster, initialDelayMs: number) {
    this.#roster = roster;
    this.#initialDelayMs = initialDelayMs;
  }

  get state(): GroupState {
    return this.#state;
  }

  /** Starts a rebalance unless one is under way, and resolves when the next generation has formed. */
  join(member: Member): Promise<JoinResult> {
    return new Promise((resolve, reject) => {
      this.dismiss(member, 'REBALANCE_IN_PROGRESS');
      this.#start().waiting.set(member, { resolve, reject });
      member.suspendSession();
      this.#formIfReady();
    });
  }

  /** Resolves when the leader has brought the assignments. */
  async sync(member: Member, assignments: ReadonlyMap<string, Buffer>): Promise<Buffer> {
    const state = this.#state;
    if (state.kind !== 'syncing' && state.kind !== 'stable') throw new BrokerError('REBALANCE_IN_PROGRESS');
    const { generation } = state;
    if (state.kind === 'syncing' && member === generation.leader) {
      for (const each of this.#roster.members()) each.assign(assignments.get(each.id) ?? NO_BYTES);
      this.#state = { kind: 'stable', generation };
      for (const [follower, reply] of state.waiting) {
        this.keepAlive(follower);
        reply.resolve(follower.assignment);
      }
    }
    generation.unsynced.delete(member);
    if (generation.unsynced.size === 0) clearTimeout(generation.deadline);
    if (state.kind === 'stable' || member === generation.leader) return member.assignment;

    this.dismiss(member, 'REBALANCE_IN_PROGRESS');
    member.suspendSession();
    return new Promise((resolve, reject) => state.waiting.set(member, { resolve, reject }));
  }

  /** A member that is waiting for our answer cannot be expected to send heartbeats. */
  keepAlive(member: Member): void {
    if ('waiting' in this.#state && this.#state.waiting.has(member)) return;
    member.restartSession(() => this.remove([member]));
  }

  /** Fails the request that the member has waiting, if it has one. */
  dismiss(member: Member, code: BrokerErrorCode): void {
    if (!('waiting' in this.#state)) return;
    this.#state.waiting.get(member)?.reject(new BrokerError(code));
    this.#state.waiting.delete(member);
  }

  remove(members: readonly Member[]): void {
    for (const member of members) this.dismiss(member, 'UNKNOWN_MEMBER_ID');
    if (members.some(({ id }) => !this.#roster.findPending(id))) this.#start();
    for (const member of members) this.#roster.remove(member);
    this.#formIfReady();
  }

  #start(): Joining {
    const before = this.#state;
    if (before.kind === 'joining') return before;
    const previous = generationOf(before);
    clearTimeout(previous?.deadline);
    const state: Joining = { kind: 'joining', previous, waiting: new Map(), deadline: undefined };
    this.#state = state;
    if (previous) state.deadline = setTimeout(() => this.#form(state), this.#rebalanceTimeoutMs());
    else this.#gather(state, this.#rebalanceTimeoutMs());

    for (const [member, reply] of before.kind === 'syncing' ? before.waiting : []) {
      this.keepAlive(member);
      reply.reject(new BrokerError('REBALANCE_IN_PROGRESS'));
    }
    for (const { request } of this.#roster.members()) {
      if (request.onRebalance) queueMicrotask(request.onRebalance);
    }
    return state;
  }

  /** A new group waits until one whole delay brings no newcomer, but no longer than its rebalance time-out. */
  #gather(state: Joining, leftMs: number): void {
    const size = this.#roster.size;
    const delayMs = Math.min(this.#initialDelayMs, leftMs);
    state.deadline = setTimeout(() => {
      if (this.#roster.size > size && delayMs > 0 && delayMs < leftMs) this.#gather(state, leftMs - delayMs);
      else this.#form(state);
    }, delayMs);
  }

  #formIfReady(): void {
    const state = this.#state;
    const { size } = this.#roster;
    if (state.kind !== 'joining' || state.waiting.size < size) return;
    const ready = state.previous
      ? this.#roster.pending().length === 0
      : this.#roster.members().every(({ request }) => (request.expectedMembers ?? Infinity) <= size);
    if (ready || size === 0) this.#form(state);
  }

  #form(state: Joining): void {
    const { previous, waiting } = state;
    clearTimeout(state.deadline);
    // A static member that is late keeps its place, and gets an assignment, until its session ends.
    for (const member of this.#roster.members()) {
      if (!waiting.has(member) && member.identity.groupInstanceId === undefined) this.#roster.remove(member);
    }
    const members = this.#roster.members();
    const protocol = electProtocol(members.map(({ request }) => request.protocols));
    const leader = [previous?.leader, ...members].find((member) => member && waiting.has(member));
    if (protocol === undefined) {
      this.#state = { kind: 'empty' };
    } else if (!leader) {
      // Only late static members are left. The first to return, or the end of their sessions, decides.
      state.deadline = setTimeout(() => this.#form(state), this.#rebalanceTimeoutMs());
    } else {
      const unsynced = new Set(waiting.keys());
      const deadline = setTimeout(() => this.remove([...unsynced]), this.#rebalanceTimeoutMs());
      const generation = { number: (previous?.number ?? 0) + 1, protocol, leader, unsynced, deadline };
      this.#state = { kind: 'syncing', generation, waiting: new Map() };
      for (const [member, reply] of waiting) {
        this.keepAlive(member);
        reply.resolve(joinResult(generation, member, members));
      }
    }
  }

  #rebalanceTimeoutMs(): number {
    return this.#roster
      .members()
      .reduce((most, { request }) => Math.max(most, request.rebalanceTimeoutMs), 0);
  }
}
