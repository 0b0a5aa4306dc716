import { didYouMean } from '../../core/sdk/index.js';

/** The parameters of a database URL, whose names may be in any case. Errors never quote a value. */
export class UrlParameters {
  readonly #given = new Map<string, string>();

  /** Those in `tuning` are passed over, and any other that is not `known` is refused. The last of a name counts. */
  constructor(query: string, known: readonly string[], tuning: readonly string[]) {
    for (const [name, value] of new URLSearchParams(query)) {
      const isIt = (candidate: string): boolean => candidate.toLowerCase() === name.toLowerCase();
      const spelling = known.find(isIt);
      if (spelling) this.#given.set(spelling, value);
      if (spelling || tuning.some(isIt)) continue;
      // A name with no value may be the tail of a password that holds an ampersand.
      if (value === '') throw new Error('has a parameter with no value. Write an & in a password as %26.');
      throw new Error(`has the parameter "${name}", which is not supported.${didYouMean(name, known)}`);
    }
  }

  /** Of the first of these names that is given. */
  text(...names: readonly string[]): string | undefined {
    return names.map((name) => this.#given.get(name)).find(Boolean);
  }

  /** Case, hyphens and underscores do not count. */
  choice<T>(name: string, meanings: Readonly<Record<string, T>>): T | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    const plain = (word: string): string => word.toLowerCase().replace(/[-_]/g, '');
    const found = Object.entries(meanings).find(([word]) => plain(word) === plain(text));
    if (found) return found[1];
    throw new Error(`has a value of ${name} that is not one of ${Object.keys(meanings).join(', ')}.`);
  }

  flag(name: string): boolean | undefined {
    return this.choice(name, { true: true, false: false, yes: true, no: false, 1: true, 0: false });
  }

  /** Zero, the drivers' "for ever", counts as not given. */
  milliseconds(name: string): number | undefined {
    const text = this.text(name) ?? '0';
    if (/^\d{1,9}$/.test(text)) return Number(text) || undefined;
    throw new Error(`has a ${name} that is not a number of milliseconds.`);
  }
}
