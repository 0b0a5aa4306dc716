import { messageOf } from './errors.js';
import { type Compiled, Matcher, width } from './pattern/matcher.js';
import { type Groups, Parser } from './pattern/parser.js';
import { Compiler } from './pattern/program.js';
import { parseReplacement } from './pattern/replacement.js';

export { PatternLimitError } from './pattern/matcher.js';
export { perName } from './pattern/per-name.js';

export interface PatternOptions {
  /** Java's CASE_INSENSITIVE, which covers ASCII letters. */
  readonly ignoreCase?: boolean;
}

/**
 * A user's regular expression, in Java's syntax and with Java's meaning. It cannot hang: a method that would take
 * too long throws a PatternLimitError. It is slower than a RegExp, so put `perName` around a call that every record needs.
 * To pass one to another thread, send its `source`.
 */
export class Pattern {
  readonly #compiled: Compiled;
  readonly #groups: Groups;

  constructor(
    readonly source: string,
    { ignoreCase = false }: PatternOptions = {},
  ) {
    const parser = new Parser(source, ignoreCase);
    const compiler = new Compiler(source);
    const program = compiler.compile({ kind: 'capture', group: 0, body: parser.parse() });
    this.#groups = parser.groups;
    this.#compiled = {
      source,
      program,
      groupCount: parser.groups.count,
      hasReferences: compiler.hasReferences,
    };
  }

  /** Whether it matches the whole text, as Java's `matches`. */
  test(text: string): boolean {
    return new Matcher(this.#compiled, text).matchesWhole();
  }

  /** Whether it matches any part of the text, as Java's `find`. */
  occursIn(text: string): boolean {
    return new Matcher(this.#compiled, text).find(0) !== undefined;
  }

  /** The groups of a match of the whole text, from 0. One that took no part is undefined. */
  groups(text: string): (string | undefined)[] | undefined {
    const matcher = new Matcher(this.#compiled, text);
    if (!matcher.matchesWhole()) return undefined;
    return Array.from({ length: this.#groups.count + 1 }, (_, group) => matcher.group(group));
  }

  /** What is wrong with a replacement, such as a group that the pattern lacks. For a config's rules. */
  replacementProblem(replacement: string): string | undefined {
    try {
      parseReplacement(replacement, this.#groups);
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  }

  /** Java's `replaceFirst`: the first match anywhere in the text gives way to `$1`, `${name}` and literal text. */
  replace(text: string, replacement: string): string {
    return this.#replace(text, replacement, 1);
  }

  /** Java's `replaceAll`. */
  replaceAll(text: string, replacement: string): string {
    return this.#replace(text, replacement, Infinity);
  }

  #replace(text: string, replacement: string, limit: number): string {
    const parts = parseReplacement(replacement, this.#groups);
    const matcher = new Matcher(this.#compiled, text);
    let [result, copied, from] = ['', 0, 0];
    for (let left = limit; left > 0; left--) {
      const match = matcher.find(from);
      if (!match) break;
      result += text.slice(copied, match.start);
      for (const part of parts) result += typeof part === 'string' ? part : (matcher.group(part) ?? '');
      copied = match.end;
      from = match.end > match.start ? copied : copied + width(text.codePointAt(copied));
    }
    return result + text.slice(copied);
  }
}

/** A pattern whose `test` must match the whole text. Throws an error that is fit to show after a config key. */
export function wholeMatch(source: string, options?: PatternOptions): Pattern {
  return new Pattern(source, options);
}
