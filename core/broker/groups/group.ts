import { BrokerError } from '../errors.js';
import { generationOf, joinResult, STATE_NAMES } from './group-state.js';
import type { Member } from './member.js';
import {
  CONSUMER,
  electProtocol,
  type GroupDescription,
  type JoinRequest,
  type JoinResult,
  type Membership,
  sameProtocols,
  type SyncRequest,
} from './protocol.js';
import { Rebalancer } from './rebalancer.js';
import { Roster, type RosterHome } from './roster.js';

/** One consumer group, as its members' requests see it. */
export class Group {
  readonly id: string;
  readonly #roster: Roster;
  readonly #rebalancer: Rebalancer;

  constructor(home: RosterHome, initialDelayMs: number) {
    this.id = home.groupId;
    this.#roster = new Roster(home);
    this.#rebalancer = new Rebalancer(this.#roster, initialDelayMs);
  }

  get isEmpty(): boolean {
    return this.#roster.size === 0;
  }

  /**
   * An id for a newcomer to join with, within its session time-out. A client that then gives up on a
   * join and sends it again is still one member.
   */
  reserveId(request: JoinRequest): string {
    this.#roster.check(request);
    const member = this.#roster.admit(request);
    this.#rebalancer.keepAlive(member);
    return member.id;
  }

  /** The id comes at once, so that a member can leave while it waits for the others. */
  join(request: JoinRequest): { memberId: string; joined: Promise<JoinResult> } {
    const known = this.#known(request);
    this.#roster.check(request, known);
    const member = known ?? this.#roster.admit(request);
    let standing: JoinResult | undefined;
    if (this.#roster.findPending(member.id)) {
      if (known) member.update(request);
      this.#roster.enrol(member);
    } else {
      standing =
        request.memberId === undefined ? this.#replace(member, request) : this.#rejoin(member, request);
    }
    if (standing) this.#rebalancer.keepAlive(member);
    return {
      memberId: member.id,
      joined: standing ? Promise.resolve(standing) : this.#rebalancer.join(member),
    };
  }

  /** The leader brings everyone's assignment; each member gets its own. */
  async sync(request: SyncRequest, assignments: ReadonlyMap<string, Buffer>): Promise<Buffer> {
    const member = this.#current(request);
    const { protocolType } = member.request;
    const protocol = generationOf(this.#rebalancer.state)?.protocol;
    if (
      (request.protocolType ?? protocolType) !== protocolType ||
      (request.protocol ?? protocol) !== protocol
    ) {
      throw new BrokerError('INCONSISTENT_GROUP_PROTOCOL');
    }
    return this.#rebalancer.sync(member, assignments);
  }

  heartbeat(membership: Membership): void {
    this.#current(membership);
    if (this.#rebalancer.state.kind === 'joining') throw new BrokerError('REBALANCE_IN_PROGRESS');
  }

  /** A member may commit until the next generation forms, and again once it has its assignment in that one. */
  checkCommit(membership: Membership | undefined): void {
    if (membership === undefined) {
      if (this.isEmpty) return;
      throw new BrokerError('UNKNOWN_MEMBER_ID', 'The group has members; stop them first.');
    }
    this.#current(membership);
    if (this.#rebalancer.state.kind === 'syncing') throw new BrokerError('REBALANCE_IN_PROGRESS');
  }

  /** An administrator names a static member by its instance id alone, with an empty member id. */
  leave(memberId: string, groupInstanceId?: string): void {
    const named = memberId ? this.#roster.findPending(memberId) : this.#roster.findInstance(groupInstanceId);
    this.#rebalancer.remove([named ?? this.#roster.get({ memberId, groupInstanceId })]);
  }

  describe(): GroupDescription {
    const { state } = this.#rebalancer;
    const members = this.#roster.members();
    const protocol = state.kind === 'stable' ? state.generation.protocol : undefined;
    return {
      id: this.id,
      state: STATE_NAMES[state.kind],
      // A group with no members is known by its offsets, which only consumers commit.
      protocolType: members[0]?.request.protocolType ?? CONSUMER,
      protocol: protocol ?? '',
      members: members.map((member) => member.describe(protocol)),
    };
  }

  /** The metadata of every protocol that a member has offered, whatever state the group is in. */
  offers(): Buffer[] {
    return this.#roster.members().flatMap(({ request }) => request.protocols.map(({ metadata }) => metadata));
  }

  close(): void {
    this.#rebalancer.remove([...this.#roster.members(), ...this.#roster.pending()]);
  }

  #known({ memberId, groupInstanceId }: JoinRequest): Member | undefined {
    if (memberId === undefined) return this.#roster.findInstance(groupInstanceId);
    return this.#roster.findPending(memberId) ?? this.#roster.get({ memberId, groupInstanceId });
  }

  /** Returns the generation that stands, if this join gives no cause for another. */
  #rejoin(member: Member, request: JoinRequest): JoinResult | undefined {
    const { state } = this.#rebalancer;
    const unchanged = sameProtocols(member.request.protocols, request.protocols);
    member.update(request);
    if (!unchanged || !('generation' in state)) return undefined;
    // This is how a leader asks for a rebalance over what only it watches, such as partition counts.
    if (state.kind === 'stable' && member === state.generation.leader) return undefined;
    return joinResult(state.generation, member, this.#roster.members());
  }

  /** A static member has restarted. Returns the generation that stands, if it can. */
  #replace(member: Member, request: JoinRequest): JoinResult | undefined {
    const { state } = this.#rebalancer;
    const formerId = member.id;
    member.update(request);
    this.#rebalancer.dismiss(member, 'FENCED_INSTANCE_ID');
    this.#roster.renew(member);
    // Before it is stable, the leader may be assigning to the former id.
    if (state.kind !== 'stable') return undefined;
    const members = this.#roster.members();
    const { generation } = state;
    if (electProtocol(members.map((each) => each.request.protocols)) !== generation.protocol)
      return undefined;

    const result = joinResult(generation, member, members);
    if (member !== generation.leader) return result;
    // A new assignment would be ignored, so a leader that cannot be told to skip it is not told that it leads.
    return request.canSkipAssignment
      ? { ...result, skipAssignment: true }
      : { ...result, leaderId: formerId, members: [] };
  }

  #current(membership: Membership): Member {
    const member = this.#roster.get(membership);
    if (membership.generation !== (generationOf(this.#rebalancer.state)?.number ?? 0)) {
      throw new BrokerError('ILLEGAL_GENERATION');
    }
    this.#rebalancer.keepAlive(member);
    return member;
  }
}
