import pLimit, { type LimitFunction } from 'p-limit';

/** Work under one name takes turns; a slow turn under one name does not hold up the others. */
export class Lanes {
  readonly #lanes = new Map<string, LimitFunction>();

  run<T>(name: string, work: () => Promise<T>): Promise<T> {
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

  /** Resolves when all that is queued now has been done. */
  async drain(): Promise<void> {
    await Promise.all([...this.#lanes.values()].map((lane) => lane(() => {})));
  }
}
