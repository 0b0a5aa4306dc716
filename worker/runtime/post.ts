import pLimit from 'p-limit';
import type { Supervisor } from './supervisor.js';

/** The place of one task, or of the connector itself, on this worker. One supervisor at a time fills it. */
export class Post {
  readonly #turns = pLimit(1);
  readonly #wanted: () => string | undefined;
  readonly #start: (isWanted: () => boolean) => Supervisor;
  #terms: string | undefined;
  #supervisor: Supervisor | undefined;
  #isStopping = false;

  /** `wanted` gives the terms under which something should run here now. Other terms mean a new supervisor. */
  constructor(wanted: () => string | undefined, start: (isWanted: () => boolean) => Supervisor) {
    this.#wanted = wanted;
    this.#start = start;
  }

  /** The last one, also when it has stopped. */
  get supervisor(): Supervisor | undefined {
    return this.#supervisor;
  }

  get isTaken(): boolean {
    return this.#terms !== undefined || this.#isStopping;
  }

  align(): Promise<void> {
    return this.#turns(async () => {
      if (this.#wanted() === this.#terms) return;
      [this.#terms, this.#isStopping] = [undefined, true];
      await this.#supervisor?.stop();
      const terms = this.#wanted();
      [this.#terms, this.#isStopping] = [terms, false];
      if (terms !== undefined) this.#supervisor = this.#start(() => this.#wanted() === terms);
    });
  }

  /** Drops a supervisor that has stopped, and with it its failure and its counts. */
  forget(): void {
    if (!this.isTaken) this.#supervisor = undefined;
  }
}
