import type { TransactionStep } from '../client.js';
import type { Chunk } from '../link/link.js';

export interface Append {
  readonly records: readonly Chunk[];
  readonly positions: readonly Chunk[];
  readonly step: TransactionStep;
}

interface Waiting extends Append {
  resolve(): void;
  reject(error: unknown): void;
}

/**
 * How many of the waiting appends can be written as one: an abort alone, and otherwise up to the last commit before
 * the next abort, so that no append is committed with, or aborted with, a transaction that is not its own.
 */
export function mergeable(steps: readonly TransactionStep[]): number {
  const abort = steps.indexOf('abort');
  if (abort === 0) return 1;
  const run = abort < 0 ? steps : steps.slice(0, abort);
  return run.lastIndexOf('commit') + 1 || run.length;
}

/**
 * A task's appends, written in order. Those that arrive during a write go out together, so a busy task pays for one
 * commit where it asked for many. Once one has failed, all do.
 */
export class Outbox {
  readonly #write: (append: Append) => Promise<void>;
  readonly #waiting: Waiting[] = [];
  #draining: Promise<void> | undefined;
  #failure: { readonly error: unknown } | undefined;

  constructor(write: (append: Append) => Promise<void>) {
    this.#write = write;
  }

  append(append: Append): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ ...append, resolve, reject });
      this.#draining ??= Promise.resolve().then(() => this.#drain());
    });
  }

  /** Begins no further write, and resolves when the one under way has ended. */
  async close(reason: Error): Promise<void> {
    this.#failure ??= { error: reason };
    await this.#draining;
  }

  async #drain(): Promise<void> {
    while (this.#waiting.length > 0) {
      const run = this.#waiting.splice(0, mergeable(this.#waiting.map(({ step }) => step)));
      try {
        if (this.#failure) throw this.#failure.error;
        await this.#write({
          records: run.flatMap(({ records }) => records),
          positions: run.flatMap(({ positions }) => positions),
          step: run.at(-1)?.step ?? 'commit',
        });
        for (const each of run) each.resolve();
      } catch (error) {
        this.#failure ??= { error };
        for (const each of run) each.reject(error);
      }
    }
    this.#draining = undefined;
  }
}
