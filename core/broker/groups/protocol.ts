/** The requests and answers of Kafka's classic group protocol. Rebalancing never looks inside the bytes. */

export interface GroupProtocol {
  readonly name: string;
  readonly metadata: Buffer;
}

export interface JoinRequest {
  /** Undefined for a new member, and for a static member that has restarted. */
  readonly memberId: string | undefined;
  /** Makes the member static: it keeps its place through a restart. */
  readonly groupInstanceId?: string;
  readonly clientId: string;
  readonly clientHost: string;
  readonly protocolType: string;
  /** In order of preference. */
  readonly protocols: readonly GroupProtocol[];
  readonly sessionTimeoutMs: number;
  readonly rebalanceTimeoutMs: number;
  /** Whether the member can be told that it leads and yet has nothing to assign. */
  readonly canSkipAssignment?: boolean;
  /** Ends a new group's wait for more members as soon as this many are there. */
  readonly expectedMembers?: number;
  /** For a member in this process, which need not wait for its next heartbeat to hear of a rebalance. */
  readonly onRebalance?: () => void;
}

export interface Identity {
  readonly memberId: string;
  readonly groupInstanceId?: string;
}

export interface Membership extends Identity {
  readonly generation: number;
}

export interface SyncRequest extends Membership {
  /** Where given, these must be the group's. */
  readonly protocolType?: string;
  readonly protocol?: string;
}

export interface JoinResult extends Membership {
  readonly protocolType: string;
  readonly protocol: string;
  readonly leaderId: string;
  /** The leader has restarted, and the assignment that it made before still holds. */
  readonly skipAssignment: boolean;
  /** Every member's metadata for the leader; empty for the others. */
  readonly members: readonly (Identity & { readonly metadata: Buffer })[];
}

export interface GroupSummary {
  readonly id: string;
  readonly state: 'Empty' | 'PreparingRebalance' | 'CompletingRebalance' | 'Stable';
  readonly protocolType: string;
}

export interface MemberDescription extends Identity {
  readonly clientId: string;
  readonly clientHost: string;
  readonly metadata: Buffer;
  readonly assignment: Buffer;
}

/** As in Kafka, the protocol and the members' bytes are empty unless the group is stable. */
export interface GroupDescription extends GroupSummary {
  readonly protocol: string;
  readonly members: readonly MemberDescription[];
}

/** The protocol type of groups that read topics. */
export const CONSUMER = 'consumer';

/** The protocol that most members rank highest, among those that all of them speak. */
export function electProtocol(preferences: readonly (readonly GroupProtocol[])[]): string | undefined {
  const speakers = tally(preferences.flatMap((list) => [...new Set(list.map(({ name }) => name))]));
  const isShared = ({ name }: GroupProtocol): boolean => speakers.get(name) === preferences.length;
  const votes = tally(preferences.flatMap((list) => list.find(isShared)?.name ?? []));
  return [...votes].sort(([, a], [, b]) => b - a)[0]?.[0];
}

function tally(names: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
}

export function sameProtocols(a: readonly GroupProtocol[], b: readonly GroupProtocol[]): boolean {
  return (
    a.length === b.length &&
    a.every(({ name, metadata }, at) => b[at]?.name === name && b[at].metadata.equals(metadata))
  );
}
