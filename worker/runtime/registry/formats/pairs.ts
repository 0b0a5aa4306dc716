import { MAX_PROBLEMS, type Problem } from './format.js';

/** Low enough that the verdicts fit the thread's memory. */
const MAX_STEPS = 300_000;

/** A problem whose path starts at the pair that is being compared. */
export const problem = (code: string, detail: string, path = ''): Problem => ({ code, path, detail });

export const under = (step: string, problems: readonly Problem[]): Problem[] =>
  problems.map((each) => ({ ...each, path: step + each.path }));

class TooManySteps extends Error {}

export type Compare<T> = (reader: T, writer: T) => readonly Problem[];

/**
 * Compares two graphs of types, each pair once, so that the cost follows their size and not their number of paths.
 * A pair that is met again within itself is taken to fit. If it then does not, what was found to fit meanwhile may
 * have rested on that, and is forgotten.
 */
export function comparePairs<T>(
  reader: T,
  writer: T,
  rules: (reader: T, writer: T, compare: Compare<T>) => readonly Problem[],
): readonly Problem[] {
  const verdicts = new Map<T, Map<T, { problems: readonly Problem[]; wasTrusted: boolean }>>();
  const fitting: (() => void)[] = [];
  let steps = 0;

  const compare: Compare<T> = (left, right) => {
    if (++steps > MAX_STEPS) throw new TooManySteps();
    let row = verdicts.get(left);
    if (!row) verdicts.set(left, (row = new Map<T, { problems: Problem[]; wasTrusted: boolean }>()));
    const known = row.get(right);
    if (known) {
      known.wasTrusted = true;
      return known.problems;
    }
    const verdict: { problems: readonly Problem[]; wasTrusted: boolean } = {
      problems: [],
      wasTrusted: false,
    };
    row.set(right, verdict);
    const mark = fitting.length;
    verdict.problems = rules(left, right, compare).slice(0, MAX_PROBLEMS);
    if (verdict.problems.length === 0) fitting.push(() => row.delete(right));
    else if (verdict.wasTrusted) for (const forget of fitting.splice(mark)) forget();
    return verdict.problems;
  };

  try {
    return compare(reader, writer);
  } catch (error) {
    // A RangeError is the stack's end, which a long chain of named types can reach without any nesting.
    if (!(error instanceof TooManySteps || error instanceof RangeError)) throw error;
    return [problem('CANNOT_BE_JUDGED', 'the schemas are too intricate to compare')];
  }
}
