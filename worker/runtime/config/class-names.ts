import { didYouMean } from '../../../core/sdk/index.js';

interface Named {
  readonly classes: readonly [string, ...string[]];
}

/** As in Connect: the full name, the simple name, and that without its suffix (`Connector`, `Converter`). */
function spellings({ classes }: Named, suffix: string): string[] {
  return classes.flatMap((name) => {
    const simple = name.slice(name.lastIndexOf('.') + 1);
    return [name, simple, simple.endsWith(suffix) ? simple.slice(0, -suffix.length) : simple];
  });
}

/** Throws an error that says what there is instead. */
export function findByClass<T extends Named>(
  candidates: readonly T[],
  className: string,
  suffix: 'Connector' | 'Converter' | 'Transformation' | 'Predicate',
): T {
  const wanted = className.trim().toLowerCase();
  const found = candidates.find((each) =>
    spellings(each, suffix).some((name) => name.toLowerCase() === wanted),
  );
  if (found) return found;
  // Package names are long and much alike, so only simple names are compared.
  const simple = (name: string): string => name.slice(name.lastIndexOf('.') + 1);
  const available = [...new Set(candidates.flatMap(({ classes }) => classes.map(simple)))];
  const isTypo = (name: string): boolean =>
    Math.abs(name.length - simple(wanted).length) <= 1 && name[0]?.toLowerCase() === simple(wanted)[0];
  const hint = didYouMean(
    simple(wanted),
    candidates.flatMap((each) => spellings(each, suffix).map(simple)).filter(isTypo),
  );
  throw new Error(
    `There is no ${suffix.toLowerCase()} "${className.trim()}".${hint} Available: ${available.join(', ')}.`,
  );
}
