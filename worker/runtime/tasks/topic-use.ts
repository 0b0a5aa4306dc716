import type { Emit } from '../threads/job.js';

/** Tells the worker of each topic that a task uses, once. */
export class TopicUse {
  readonly #emit: Emit;
  readonly #seen = new Set<string>();

  constructor(emit: Emit) {
    this.#emit = emit;
  }

  note(topic: string): void {
    if (this.#seen.has(topic)) return;
    this.#seen.add(topic);
    this.#emit({ kind: 'uses', topics: [topic] });
  }
}
