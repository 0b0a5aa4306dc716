import { BrokerError } from '../errors.js';
import type { GroupLimits } from '../broker-config.js';
import { Member } from './member.js';
import type { MemberMemory } from './member-memory.js';
import { electProtocol, type Identity, type JoinRequest } from './protocol.js';

export interface RosterHome {
  readonly groupId: string;
  readonly limits: GroupLimits;
  readonly memory: MemberMemory;
  /** Called before the first member is let in, and may refuse. */
  occupy(): void;
  /** Called once the last member has gone. */
  vacate(): void;
}

/** Who is in a group, and who may come in. */
export class Roster {
  readonly #home: RosterHome;
  readonly #members = new Map<string, Member>();
  /** Given an id, and yet to join with it. */
  readonly #pending = new Map<string, Member>();
  readonly #instances = new Map<string, Member>();

  constructor(home: RosterHome) {
    this.#home = home;
  }

  get size(): number {
    return this.#members.size;
  }

  /** Oldest first. */
  members(): Member[] {
    return [...this.#members.values()];
  }

  pending(): Member[] {
    return [...this.#pending.values()];
  }

  findPending(memberId: string): Member | undefined {
    return this.#pending.get(memberId);
  }

  findInstance(groupInstanceId: string | undefined): Member | undefined {
    return groupInstanceId === undefined ? undefined : this.#instances.get(groupInstanceId);
  }

  get({ memberId, groupInstanceId }: Identity): Member {
    const member = groupInstanceId ? this.#instances.get(groupInstanceId) : this.#members.get(memberId);
    if (!member) throw new BrokerError('UNKNOWN_MEMBER_ID');
    if (member.id === memberId) return member;
    throw new BrokerError(
      'FENCED_INSTANCE_ID',
      `Another consumer has since joined with group.instance.id "${groupInstanceId}".`,
    );
  }

  /** Throws unless the request's time-out is allowed and it shares a protocol with all the other members. */
  check(request: JoinRequest, self?: Member): void {
    const { 'group.min.session.timeout.ms': min, 'group.max.session.timeout.ms': max } = this.#home.limits;
    if (request.sessionTimeoutMs < min || request.sessionTimeoutMs > max) {
      throw new BrokerError('INVALID_SESSION_TIMEOUT', `A session time-out must be ${min} to ${max} ms.`);
    }
    const all = [request, ...this.members().flatMap((member) => (member === self ? [] : member.request))];
    const sameType = all.every(({ protocolType }) => protocolType && protocolType === request.protocolType);
    if (!sameType || electProtocol(all.map(({ protocols }) => protocols)) === undefined) {
      const message = "The group's members share no assignment protocol with this one.";
      throw new BrokerError('INCONSISTENT_GROUP_PROTOCOL', message);
    }
  }

  /** A newcomer is pending until it is enrolled. */
  admit(request: JoinRequest): Member {
    this.#checkSize();
    const member = new Member(this.#home.groupId, this.#home.memory, request);
    try {
      if (this.#isVacant) this.#home.occupy();
    } catch (error) {
      member.dispose();
      throw error;
    }
    this.#pending.set(member.id, member);
    return member;
  }

  enrol(member: Member): void {
    this.#checkSize();
    this.#pending.delete(member.id);
    this.#members.set(member.id, member);
    const { groupInstanceId } = member.identity;
    if (groupInstanceId !== undefined) this.#instances.set(groupInstanceId, member);
  }

  /** Gives a static member a new id, which fences whoever holds the old one. */
  renew(member: Member): void {
    this.#members.delete(member.id);
    member.renewId();
    this.#members.set(member.id, member);
  }

  remove(member: Member): void {
    member.dispose();
    this.#pending.delete(member.id);
    this.#members.delete(member.id);
    const { groupInstanceId } = member.identity;
    if (groupInstanceId !== undefined) this.#instances.delete(groupInstanceId);
    if (this.#isVacant) this.#home.vacate();
  }

  get #isVacant(): boolean {
    return this.#members.size + this.#pending.size === 0;
  }

  #checkSize(): void {
    const max = this.#home.limits['group.max.size'];
    if (this.size < max) return;
    throw new BrokerError('GROUP_MAX_SIZE_REACHED', `The group has reached group.max.size (${max}).`);
  }
}
