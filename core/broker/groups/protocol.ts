/** The requests and answers of Kafka's classic group protocol. The coordinator never looks inside the bytes. */

export interface GroupProtocol {
  readonly name: string;
  readonly metadata: Buffer;
}

export interface JoinRequest {
  /** Undefined for a new member. */
  readonly memberId: string | undefined;
  readonly clientId: string;
  readonly protocolType: string;
  /** In order of preference. */
  readonly protocols: readonly GroupProtocol[];
  readonly sessionTimeoutMs: number;
  readonly rebalanceTimeoutMs: number;
  /** Ends a new group's wait for more members as soon as this many are there. */
  readonly expectedMembers?: number;
}

export interface Membership {
  readonly memberId: string;
  readonly generation: number;
}

export interface JoinResult extends Membership {
  readonly protocol: string;
  readonly leaderId: string;
  /** Every member's metadata for the leader; empty for the others. */
  readonly members: readonly { readonly memberId: string; readonly metadata: Buffer }[];
}

/** The protocol that most members rank highest, among those that all of them speak. */
export function electProtocol(preferences: readonly (readonly GroupProtocol[])[]): string | undefined {
  const isShared = ({ name }: GroupProtocol): boolean =>
    preferences.every((list) => list.some((other) => other.name === name));
  const votes = preferences.flatMap((list) => list.find(isShared)?.name ?? []);
  const count = (name: string): number => votes.filter((vote) => vote === name).length;
  return [...new Set(votes)].sort((a, b) => count(b) - count(a))[0];
}
