export interface Peer {
  readonly memberId: string;
  readonly metadata: Buffer;
}

/** The outcome of one rebalance, for one member. */
export interface Generation {
  readonly generation: number;
  readonly memberId: string;
  readonly leaderId: string;
  /** Empty if the leader gave this member nothing. */
  readonly assignment: Buffer;
}

/** A member's part in Kafka's group protocol. The bytes mean nothing to the coordinator. */
export interface GroupOptions {
  readonly group: string;
  readonly clientId: string;
  /** The coordinator refuses a member whose type or protocol the others do not share. */
  readonly protocolType: string;
  readonly protocol: string;
  readonly sessionTimeoutMs: number;
  readonly heartbeatMs: number;
  readonly rebalanceTimeoutMs: number;
  /** Called for each join. A follower's join starts a rebalance only if these bytes differ from its last. */
  metadata(): Buffer | Promise<Buffer>;
  /** Called on the leader, while heartbeats go on. If it throws, the member joins again after a pause. */
  assign(
    members: readonly Peer[],
    round: Omit<Generation, 'assignment'>,
  ): ReadonlyMap<string, Buffer> | Promise<ReadonlyMap<string, Buffer>>;
  assigned(generation: Generation): void;
  /**
   * The coordinator has dropped the member, or has not been heard for a session timeout, so what it held may be
   * another's. It goes on trying to join.
   */
  lost(reason: string): void;
  /** Joining again would not help: another protocol, a bad timeout or no permission. The member has ended. */
  refused(error: Error): void;
}

/** Joins, sends heartbeats and follows rebalances by itself, until it leaves. */
export interface GroupMembership {
  /** By the clock, so it is false straight after a long pause, before `lost` is called. */
  readonly isCurrent: boolean;
  /** Joins again as soon as it can, with fresh metadata. */
  rejoin(): void;
  leave(): Promise<void>;
}
