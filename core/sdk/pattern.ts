/** A user's regular expression. */
export type Pattern = RegExp;

/** A regular expression that must match the whole text, as Java's `matches` does. */
export function wholeMatch(pattern: string): Pattern {
  const ignoreCase = pattern.startsWith('(?i)');
  const source = ignoreCase ? pattern.slice(4) : pattern;
  // JavaScript would read each of these as plain letters and quietly match something else.
  const javaOnly = /\\[AzZQEhHRpP]/.exec(source.replaceAll('\\\\', ''));
  if (javaOnly) throw new Error(`${javaOnly[0]} in "${pattern}" is Java syntax that is not supported here.`);
  try {
    return new RegExp(`^(?:${new RegExp(source).source})$`, ignoreCase ? 'i' : '');
  } catch (cause) {
    throw new Error(`"${pattern}" is not a valid regular expression.`, { cause });
  }
}
