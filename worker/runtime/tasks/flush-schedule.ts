/** A quiet spell this long is a good time to flush. */
const IDLE_MS = 1_000;
/** An early first commit means that a destination which keeps failing still sees progress. */
const FIRST_FLUSH_MS = 5_000;

/** When a sink's loop flushes: at its interval, when the records dry up, and when the task asks. */
export class FlushSchedule {
  readonly #intervalMs: number;
  #dueAt: number;
  #lastWriteAt = Infinity;
  #interruption = new AbortController();

  constructor(intervalMs: number) {
    this.#intervalMs = intervalMs;
    this.#dueAt = performance.now() + Math.min(intervalMs, FIRST_FLUSH_MS);
  }

  /** Aborts when a flush is asked for, to cut a poll short. */
  get interrupted(): AbortSignal {
    return this.#interruption.signal;
  }

  get waitMs(): number {
    return this.interrupted.aborted
      ? 0
      : Math.max(0, Math.min(this.#dueAt, this.#lastWriteAt + IDLE_MS) - performance.now());
  }

  readonly request = (): void => this.#interruption.abort();

  wrote(): void {
    this.#lastWriteAt = performance.now();
  }

  /** Called before the flush, so that a request made during it gets another. */
  reset(): void {
    this.#dueAt = performance.now() + this.#intervalMs;
    this.#lastWriteAt = Infinity;
    if (this.interrupted.aborted) this.#interruption = new AbortController();
  }
}
