import { type DeadLetter, type Difference, type Findings, type Report, total } from './report.js';

const MAX_LISTED = 1000;
const MAX_NOTES = 50;
const collator = new Intl.Collator('en', { numeric: true });

/** What one pass over a destination has found. */
export class Tally {
  readonly counted = { records: 0, entries: 0, files: 0, sourceRows: 0 };
  partitions: Report['compared']['partitions'] = [];
  unexplained = 0;
  readonly notes = new Set<string>();
  readonly #counts = { missing: 0, different: 0, extra: 0 };
  readonly #listed: Difference[] = [];
  readonly #dead = { count: 0, listed: new Array<DeadLetter>() };

  get findings(): Findings {
    const place = ({ target = '', key = '', offset = 0 }: Difference): string => `${target} ${key} ${offset}`;
    const listed = this.#listed.toSorted((a, b) => collator.compare(place(a), place(b)));
    return { ...this.#counts, listed };
  }

  get size(): number {
    return total({ ...this.#counts, listed: [] });
  }

  add(difference: Difference): void {
    this.#counts[difference.kind]++;
    if (this.#listed.length < MAX_LISTED) this.#listed.push(difference);
  }

  addDeadLetter(letter: DeadLetter): void {
    if (this.#dead.count++ < MAX_LISTED) this.#dead.listed.push(letter);
  }

  note(message: string): void {
    if (this.notes.size < MAX_NOTES) this.notes.add(message);
  }

  /** `last` is the pass that looked again at what this one found, and has the last word on differences. */
  report(last: Tally = this): Report {
    return {
      matches: last.size === 0,
      compared: { partitions: this.partitions, ...this.counted },
      differences: last.findings,
      deadLetters: this.#dead,
      unexplained: this.unexplained,
      notes: [...new Set([...this.notes, ...last.notes])],
    };
  }
}
