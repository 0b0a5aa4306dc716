import { distance } from 'fastest-levenshtein';

/** Two edits apart, and no slip of the finger. */
const OPPOSITES = /min|max|include|exclude/g;

/** Whether `typed` is a slip for `name`, rather than the name of something else. */
function isSlip(typed: string, name: string, edits: number): boolean {
  const [one, other] = [typed.match(OPPOSITES), name.match(OPPOSITES)];
  if (one && other && one.join() !== other.join()) return false;
  const shorter = Math.min(typed.length, name.length);
  if (typed.startsWith(name) || name.startsWith(typed)) return edits <= shorter / 2;
  if (edits === 3) return shorter >= 9 && typed.startsWith(name.slice(0, -3));
  const letters = (text: string): string => text.split('').sort().join('');
  if (letters(typed) === letters(name)) return edits <= 2;
  return edits <= Math.min(2, Math.floor(shorter / 3));
}

/** ` Did you mean "orders"?`, to end a sentence with; empty when no candidate is close. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  const wanted = name.slice(0, 200).toLowerCase();
  let best: string | undefined;
  let bestDistance = Infinity;
  for (const candidate of candidates) {
    const lowered = candidate.toLowerCase();
    const edits = distance(wanted, lowered);
    if (edits < bestDistance && isSlip(wanted, lowered, edits)) [best, bestDistance] = [candidate, edits];
  }
  return best === undefined ? '' : ` Did you mean "${best}"?`;
}
