/** Counts the bytes that all connections hold. It refuses nothing: holders stop taking more once it is spent. */
export class MemoryPool {
  readonly #waiting = new Set<() => void>();
  #free: number;
  #overdrawn: (() => void) | undefined;

  constructor(limit: number) {
    this.#free = limit;
  }

  get free(): number {
    return Math.max(0, this.#free);
  }

  take(bytes: number): void {
    this.#free -= bytes;
  }

  /** `holder` is the callback by which it waits; giving bytes back ends its leave to overdraw. */
  give(bytes: number, holder?: () => void): void {
    this.#free += bytes;
    if (holder) this.#waiting.delete(holder);
    if (this.#overdrawn === holder) this.#overdrawn = undefined;
    if (this.#waiting.size === 0 || (this.#free <= 0 && this.#overdrawn)) return;
    const waiting = [...this.#waiting];
    this.#waiting.clear();
    for (const wake of waiting) wake();
  }

  /**
   * Whether `holder` may take more. If not, it is called when it is worth asking again.
   * Unfinished frames could fill the pool and wait on each other for ever, so one holder at a time that is
   * `stuck`, with nothing to give back until it has more, may overdraw.
   */
  admits(holder: () => void, stuck: boolean): boolean {
    if (this.#free > 0 || (stuck && (this.#overdrawn ??= holder) === holder)) return true;
    this.#waiting.add(holder);
    return false;
  }
}
