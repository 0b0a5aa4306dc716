import { MAX_TIMER_MS } from './sleep.js';

/** Wakes one waiting loop. A ring while nobody waits is kept for the next wait, so that none is missed. */
export class Bell {
  #rung = false;
  #wake: (() => void) | undefined;

  readonly ring = (): void => {
    this.#rung = true;
    this.#wake?.();
  };

  /** Resolves at a ring, when the time is up, or when the signal aborts. */
  async wait(maxMs = MAX_TIMER_MS, signal?: AbortSignal): Promise<void> {
    if (!this.#rung && !signal?.aborted) {
      await new Promise<void>((resolve) => {
        const wake = (): void => {
          clearTimeout(timer);
          signal?.removeEventListener('abort', wake);
          resolve();
        };
        const timer = setTimeout(wake, Math.min(maxMs, MAX_TIMER_MS));
        signal?.addEventListener('abort', wake);
        this.#wake = wake;
      });
    }
    this.#rung = false;
    this.#wake = undefined;
  }
}
