import pLimit, { type LimitFunction } from 'p-limit';
import { RefusedError } from '../../core/cluster/cluster.js';

/** Work under one name takes turns; a slow turn under one name does not hold up the others. */
export class Lanes {
  readonly #lanes = new Map<string, LimitFunction>();
  #isClosed = false;

  async run<T>(name: string, work: () => Promise<T>): Promise<T> {
    if (this.#isClosed) throw new RefusedError('unavailable', 'The worker is stopping.');
    const lane = this.#lanes.get(name) ?? pLimit(1);
    this.#lanes.set(name, lane);
    return lane(async () => {
      try {
        return await work();
      } finally {
        if (lane.pendingCount === 0) this.#lanes.delete(name);
      }
    });
  }

  /** Refuses new work, and resolves when all that is queued has been done. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#lanes.values()].map((lane) => lane(() => {})));
  }
}
