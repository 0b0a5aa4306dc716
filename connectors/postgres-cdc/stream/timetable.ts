/** When each of a loop's chores is next due. A chore that is not set is never due. */
export class Timetable<Chore extends string> {
  readonly #dueAt = new Map<Chore, number>();

  get dueInMs(): number {
    return Math.max(0, Math.min(...this.#dueAt.values()) - performance.now());
  }

  set(chore: Chore, inMs: number): void {
    this.#dueAt.set(chore, performance.now() + inMs);
  }

  /** Leaves a chore that is already set as it is. */
  setOnce(chore: Chore, inMs: number): void {
    if (!this.#dueAt.has(chore)) this.set(chore, inMs);
  }

  /** Whether it is due. If so, it is no longer set. */
  take(chore: Chore): boolean {
    return (this.#dueAt.get(chore) ?? Infinity) <= performance.now() && this.#dueAt.delete(chore);
  }
}
