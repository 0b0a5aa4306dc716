import type { MemoryMeter } from '../format.js';

/** For rows not yet on disk, over all of a task's partitions; and as much again for the open files' own bookkeeping. */
export const MEMORY_BUDGET = 16 * 2 ** 20;

/** What all of one task's open files use. */
export interface Usage extends MemoryMeter {
  /** An upper bound of their bookkeeping, which only a commit lets go. */
  retained: number;
  /** How many are being encoded, rather than waiting on a shelf. */
  encoding: number;
}

/** Rows in memory that can be moved out of it. */
export interface Spillable {
  readonly bufferedBytes: number;
  spill(): Promise<void>;
}

export function largestFirst<T>(items: readonly T[], sizeOf: (item: T) => number): T[] {
  const sized = items.map((item) => ({ item, size: sizeOf(item) }));
  return sized.sort((a, b) => b.size - a.size).map(({ item }) => item);
}
