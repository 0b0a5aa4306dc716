import type { TopicPartition } from '../../../core/sdk/index.js';
import type { Emit } from '../threads/job.js';

/** Each report wakes the main thread, which costs as much as a hundred records do. */
const GAP_MS = 50;

/** Tells the worker how far a sink has got: at once after a quiet spell, and otherwise in sums. */
export class MovedReports {
  readonly #emit: Emit;
  readonly #offsets = new Map<TopicPartition, number>();
  #records = 0;
  #gap: NodeJS.Timeout | undefined;

  constructor(emit: Emit) {
    this.#emit = emit;
  }

  add(records: number, offsets: readonly (readonly [TopicPartition, number])[]): void {
    this.#records += records;
    for (const [partition, offset] of offsets) this.#offsets.set(partition, offset);
    if (!this.#gap) this.#sendAndWait();
  }

  /** Sends what is held back, so that it comes before whatever is told next. */
  flush(): boolean {
    clearTimeout(this.#gap);
    this.#gap = undefined;
    if (this.#offsets.size === 0) return false;
    const delivered = [...this.#offsets].map(([partition, offset]) => ({ ...partition, offset }));
    this.#emit({ kind: 'moved', records: this.#records, delivered });
    this.#offsets.clear();
    this.#records = 0;
    return true;
  }

  #sendAndWait(): void {
    if (this.flush()) this.#gap = setTimeout(() => this.#sendAndWait(), GAP_MS);
  }
}
