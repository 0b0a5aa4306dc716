/** Runs work one piece at a time for each key, and keeps nothing for a key that is idle. */
export class Turns {
  readonly #last = new Map<string, Promise<unknown>>();

  take<T>(key: string, work: () => Promise<T>): Promise<T> {
    const result = (this.#last.get(key) ?? Promise.resolve()).then(work);
    const leave = (): void => {
      if (this.#last.get(key) === settled) this.#last.delete(key);
    };
    const settled = result.then(leave, leave);
    this.#last.set(key, settled);
    return result;
  }

  async idle(): Promise<void> {
    await Promise.all(this.#last.values());
  }
}
