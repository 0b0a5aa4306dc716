import type { Run } from './shift.js';

/** Beyond those that a sink has yet to read: its destination may hold an offset from a little before its commit. */
const SPARE_RUNS = 256;

/** Follows a partition's offsets as its records are copied to an empty one, which numbers them from zero. */
export class Renumbering {
  readonly #exactFrom: number;
  readonly #runs: Run[] = [];
  /** Old offsets whose places are still to be found, highest first. */
  readonly #sought: number[];
  readonly #found = new Map<number, number>();
  #count = 0;
  #expected: number | undefined;

  /** Runs are kept from the old offset `exactFrom` on. */
  constructor(exactFrom: number, sought: readonly number[]) {
    this.#exactFrom = exactFrom;
    this.#sought = sought.toSorted((a, b) => b - a);
  }

  get count(): number {
    return this.#count;
  }

  get runCount(): number {
    return this.#runs.length;
  }

  add(oldOffset: number): void {
    if (oldOffset !== this.#expected) {
      this.#runs.push([this.#count, oldOffset]);
      if (oldOffset <= this.#exactFrom && this.#runs.length > SPARE_RUNS) this.#runs.shift();
    }
    for (let next; (next = this.#sought.at(-1)) !== undefined && next <= oldOffset; this.#sought.pop())
      this.#found.set(next, this.#count);
    this.#count++;
    this.#expected = oldOffset + 1;
  }

  /** Where a reader that stood at a sought offset goes on. */
  placeOf(oldOffset: number): number {
    return this.#found.get(oldOffset) ?? this.#count;
  }

  runsTo(oldEnd: number): Run[] {
    return [...this.#runs, [this.#count, oldEnd]];
  }
}
