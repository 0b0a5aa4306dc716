import type { Slot } from '../../../core/cluster/assignment.js';

export interface VerifyRequest {
  readonly kind: 'verify';
  readonly source: boolean;
  readonly repair: boolean;
  readonly removeExtras: boolean;
}

export interface RebuildOrder {
  readonly kind: 'rebuild';
  readonly source: boolean;
  readonly into: string;
  readonly alias?: string;
}

export type Request = VerifyRequest | RebuildOrder;

export type DifferenceKind = 'missing' | 'different' | 'extra';

export interface Difference extends Partial<Slot> {
  readonly kind: DifferenceKind;
  /** What is wrong: the destination, or the topic when it is compared with the source's table. */
  readonly in: 'destination' | 'topic';
  /** The table, index or file. */
  readonly target?: string;
  readonly key?: string;
  /** Of the key's last record. */
  readonly offset?: number;
  /** For a file: how many records it concerns, and the first of their offsets. */
  readonly records?: number;
  readonly offsets?: readonly number[];
  /** The first few that differ. Null stands for a field that is not there. */
  readonly fields?: readonly { name: string; expected: string | null; found: string | null }[];
  readonly detail?: string;
}

/** The counts are whole, and the list may be cut short. */
export interface Findings extends Readonly<Record<DifferenceKind, number>> {
  readonly listed: readonly Difference[];
}

export interface DeadLetter extends Slot {
  readonly offset: number;
  /** Given where the sink would still refuse it. */
  readonly reason?: string;
}

export interface Compared {
  readonly partitions: readonly (Slot & { readonly from: number; readonly to: number })[];
  readonly records: number;
  /** Rows or documents in the destination. */
  readonly entries: number;
  readonly files: number;
  readonly sourceRows: number;
}

export interface Report {
  readonly matches: boolean;
  readonly compared: Compared;
  /** After a repair, those that remain. */
  readonly differences: Findings;
  readonly deadLetters: { readonly count: number; readonly listed: readonly DeadLetter[] };
  /** Entries that no record explains, and that there are no grounds to call extra. */
  readonly unexplained: number;
  /** What could not be compared or mended, and why. */
  readonly notes: readonly string[];
  readonly repair?: Repaired & { readonly found: Findings };
  readonly rebuild?: Rebuilt;
}

export interface Repaired {
  /** Records or files written to the destination. */
  written: number;
  /** Records added to the topic. */
  appended: number;
  removed: number;
}

export interface Rebuilt {
  readonly alias: string;
  readonly into: string;
  readonly previous: readonly string[];
  readonly swapped: boolean;
  /** Where the sink stood when the previous index got its last record. */
  readonly offsets: readonly (Slot & { readonly offset: number })[];
}

/** One verify or rebuild, as the REST API shows it. */
export interface Run {
  readonly id: string;
  readonly connector: string;
  readonly request: Request;
  readonly state: 'running' | 'done' | 'failed' | 'cancelled';
  readonly startedAt: string;
  readonly progress?: string;
  readonly report?: Report;
  readonly error?: string;
}

export function total({ missing, different, extra }: Findings): number {
  return missing + different + extra;
}
