import type { Emit } from '../threads/job.js';

/** Tells the worker which topics each batch used. */
export class TopicUse {
  readonly #emit: Emit;
  readonly #seen = new Set<string>();

  constructor(emit: Emit) {
    this.#emit = emit;
  }

  note(topic: string): void {
    this.#seen.add(topic);
  }

  report(): void {
    if (this.#seen.size > 0) this.#emit({ kind: 'uses', topics: [...this.#seen] });
    this.#seen.clear();
  }
}
