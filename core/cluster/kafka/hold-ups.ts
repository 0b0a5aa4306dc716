import type { SessionOptions } from '../backend.js';
import type { Patience } from './brokers.js';

/** A leader moves in less than this. It is not worth a word, nor a reason for a stopping task to give up. */
export const QUIET_TROUBLE_MS = 2_000;
const STOPPING_TROUBLE_MS = 5_000;

/** Why a task is waiting for the cluster. Its writes, fetches, commits and joins may each have a reason. */
export class HoldUps {
  readonly #options: Pick<SessionOptions, 'waiting' | 'stopping'>;
  readonly #reasons = new Map<object, string>();
  #told: string | undefined;

  constructor(options: Pick<SessionOptions, 'waiting' | 'stopping'>) {
    this.#options = options;
  }

  reporter(): (reason: string | undefined) => void {
    const self = {};
    return (reason) => {
      if (reason === undefined) this.#reasons.delete(self);
      else this.#reasons.set(self, reason);
      const [first] = this.#reasons.values();
      if (first !== this.#told) this.#options.waiting((this.#told = first));
    };
  }

  /** Waits through passing faults without end and visibly, unless the task is stopping. */
  async patiently<T>(work: (patience: Patience) => Promise<T>): Promise<T> {
    const report = this.reporter();
    try {
      return await work((error, troubledMs) => {
        if (this.#options.stopping.aborted && troubledMs > STOPPING_TROUBLE_MS) throw error;
        if (troubledMs > QUIET_TROUBLE_MS) report(error.message);
      });
    } finally {
      report(undefined);
    }
  }
}
