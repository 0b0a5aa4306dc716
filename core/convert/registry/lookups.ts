import { BadRecordError, NotReady } from '../../sdk/index.js';

const MAX_ENTRIES = 2000;
const MAX_CHARACTERS = 32 * 2 ** 20;
/** A run of bad records costs one request, yet a schema that is registered meanwhile is soon found. */
const REFUSAL_MS = 5000;

type Outcome<T> = { readonly found: T } | { readonly refusal: BadRecordError; readonly until: number };

/** Answers of the registry, for code that cannot wait. The oldest make room for new ones. */
export class Lookups<T> {
  readonly #outcomes = new Map<string, Outcome<T> & { readonly size: number }>();
  #characters = 0;

  /** Throws NotReady until `fetch` has answered. `size` is the count of characters that an answer keeps in memory. */
  get(key: string, fetch: () => Promise<{ found: T; size: number }>): T {
    const outcome = this.#outcomes.get(key);
    if (outcome && 'found' in outcome) return outcome.found;
    if (outcome && performance.now() < outcome.until) throw outcome.refusal;
    throw new NotReady(
      fetch().then(
        ({ found, size }) => this.#keep(key, { found }, size),
        (error: unknown) => {
          if (error instanceof BadRecordError)
            this.#keep(key, { refusal: error, until: performance.now() + REFUSAL_MS }, 0);
          throw error;
        },
      ),
    );
  }

  #keep(key: string, outcome: Outcome<T>, size: number): void {
    this.#forget(key);
    this.#characters += key.length + size;
    for (const oldest of this.#outcomes.keys()) {
      if (this.#outcomes.size < MAX_ENTRIES && this.#characters <= MAX_CHARACTERS) break;
      this.#forget(oldest);
    }
    this.#outcomes.set(key, { ...outcome, size: key.length + size });
  }

  #forget(key: string): void {
    this.#characters -= this.#outcomes.get(key)?.size ?? 0;
    this.#outcomes.delete(key);
  }
}
