import { type Pattern, type Problem, wholeMatch } from '../../sdk/index.js';

export const patternSyntax = { parse: (source: string): Pattern => wholeMatch(source) };

/** The replacement of a text that the pattern matches whole, or undefined. */
export function rewrite(text: string, pattern: Pattern, replacement: string): string | undefined {
  return pattern.test(text) ? pattern.replace(text, replacement) : undefined;
}

export function replacementProblems(key: string, pattern: Pattern, replacement: string): Problem[] {
  const message = pattern.replacementProblem(replacement);
  return message === undefined ? [] : [{ key, message }];
}
