import { type Comparison, keyedPass, type Pass } from './keyed-pass.js';
import { Repair } from './repair.js';
import type { Repaired, Report, VerifyRequest } from './report.js';

/** A repair goes on for as long as it gains ground, and for this many rounds in which it does not. */
const FRUITLESS_ROUNDS = 2;

export async function verifyKeys(
  comparison: Comparison,
  { repair, removeExtras }: Pick<VerifyRequest, 'repair' | 'removeExtras'>,
): Promise<Report> {
  const again = async ({ mends }: Pass): Promise<Pass> => {
    if (!comparison.range) await comparison.scope.awaitCommits();
    return keyedPass(comparison, mends.suspects);
  };
  const first = await keyedPass(comparison);
  // A sink that is at work may be between two steps, as when it replays records or moves a row to another key.
  let pass = first.tally.size > 0 && !first.wasStill ? await again(first) : first;
  if (!repair) return first.tally.report(pass.tally);

  const found = pass.tally.findings;
  const done: Repaired = { written: 0, appended: 0, removed: 0 };
  for (let fruitless = 0; pass.tally.size > 0 && fruitless < FRUITLESS_ROUNDS;) {
    const { offsets, rows, extras } = pass.mends;
    if (offsets.size + rows.size + (removeExtras ? extras.size : 0) === 0) break;
    await new Repair(comparison, pass.mends, done, first.tally).run(removeExtras);
    const next = await again(pass);
    if (next.tally.size >= pass.tally.size) fruitless++;
    pass = next;
  }
  return { ...first.tally.report(pass.tally), repair: { ...done, found } };
}
