import type { Groups } from './parser.js';

/** Literal text and the numbers of groups. */
export type Replacement = readonly (string | number)[];

/** Reads the syntax of Java's `Matcher.appendReplacement`. */
export function parseReplacement(text: string, groups: Groups): Replacement {
  const invalid = (why: string): Error => new Error(`"${text}" is not a valid replacement: ${why}.`);
  const tokens = text.matchAll(/\\(.)|\$(\d+)|\$\{([a-zA-Z\d]+)}|[^\\$]+|./gs);
  return [...tokens].flatMap(([token, escaped, digits, name]): Replacement => {
    if (token === '\\') throw invalid('it ends in a backslash. Write \\\\ for one');
    if (token === '$') throw invalid('a $ needs a group, as in $1 or ${name}. Write \\$ for a dollar sign');
    if (name !== undefined) {
      const group = groups.names.get(name);
      if (group === undefined) throw invalid(`the regular expression has no group named ${name}`);
      return [group];
    }
    if (digits === undefined) return [escaped ?? token];
    // A further digit belongs to the number only while there is such a group.
    let length = 1;
    while (length < digits.length && Number(digits.slice(0, length + 1)) <= groups.count) length++;
    const group = Number(digits.slice(0, length));
    if (group > groups.count) throw invalid(`the regular expression has no group ${group}`);
    return [group, digits.slice(length)];
  });
}
