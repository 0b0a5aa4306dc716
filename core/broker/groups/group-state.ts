import type { Member } from './member.js';
import type { GroupSummary, JoinResult } from './protocol.js';

export interface Reply<T> {
  resolve(answer: T): void;
  reject(error: Error): void;
}

export interface Generation {
  readonly number: number;
  readonly protocol: string;
  readonly leader: Member;
  /** Those that have yet to ask for their assignment. At the deadline they are removed. */
  readonly unsynced: Set<Member>;
  readonly deadline: NodeJS.Timeout;
}

export interface Joining {
  readonly kind: 'joining';
  /** Undefined while a new group waits for more members. */
  readonly previous: Generation | undefined;
  readonly waiting: Map<Member, Reply<JoinResult>>;
  deadline: NodeJS.Timeout | undefined;
}

export type GroupState =
  | { readonly kind: 'empty' }
  | Joining
  | {
      readonly kind: 'syncing';
      readonly generation: Generation;
      readonly waiting: Map<Member, Reply<Buffer>>;
    }
  | { readonly kind: 'stable'; readonly generation: Generation };

export const STATE_NAMES: Readonly<Record<GroupState['kind'], GroupSummary['state']>> = {
  empty: 'Empty',
  joining: 'PreparingRebalance',
  syncing: 'CompletingRebalance',
  stable: 'Stable',
};

/** The newest generation that has formed. */
export function generationOf(state: GroupState): Generation | undefined {
  if (state.kind === 'empty') return undefined;
  return state.kind === 'joining' ? state.previous : state.generation;
}

export function joinResult(generation: Generation, member: Member, all: readonly Member[]): JoinResult {
  const { number, protocol, leader } = generation;
  const shown = member === leader ? all : [];
  return {
    ...member.identity,
    generation: number,
    protocolType: member.request.protocolType,
    protocol,
    leaderId: leader.id,
    skipAssignment: false,
    members: shown.map((each) => ({ ...each.identity, metadata: each.metadataFor(protocol) })),
  };
}
