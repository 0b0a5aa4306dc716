import type { Slot } from '../assignment.js';

/** From here on, records lie as closely together in the new log as they did in the old. */
export type Run = readonly [newOffset: number, oldOffset: number];

/**
 * How a partition that was copied from another log looks to sinks, which may have put the old offsets and the old id
 * into versions, ids and file names. A copy closes gaps, so each gap begins a run. The last run begins at both ends as
 * they were at the move. Runs from long before that are left out, and their records are numbered as in the first one kept.
 */
export interface Shift extends Slot {
  /** A topic that is made again has another id, and no shift. */
  readonly newTopicId: string;
  readonly oldTopicId: string;
  readonly runs: readonly Run[];
}

/** The last run that begins at or before `offset`, or else the first. */
function runAt(runs: readonly Run[], side: 0 | 1, offset: number): number {
  let [low, high] = [0, runs.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((runs[middle]?.[side] ?? Infinity) <= offset) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** Without a shift, the offset itself. */
export function toOld(shift: Shift | undefined, offset: number): number {
  const run = shift?.runs[runAt(shift.runs, 0, offset)];
  return run ? offset - run[0] + run[1] : offset;
}

/** Where the first record at or after an old offset now is. Below zero, that offset was before all that was copied. */
export function toNew(shift: Shift | undefined, offset: number): number {
  if (!shift) return offset;
  const at = runAt(shift.runs, 1, offset);
  const [newStart, oldStart] = shift.runs[at] ?? [0, 0];
  return Math.min(offset - oldStart + newStart, shift.runs[at + 1]?.[0] ?? Infinity);
}

export function shifted<R extends { readonly offset: number }>(shift: Shift, records: readonly R[]): R[] {
  return records.map((record) => ({ ...record, offset: toOld(shift, record.offset) }));
}
