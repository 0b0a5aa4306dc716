import { distance } from 'fastest-levenshtein';

/** ` Did you mean "orders"?`, to end a sentence with; empty when no candidate is close. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  const wanted = name.slice(0, 200).toLowerCase();
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.ceil(wanted.length / 3)) + 1;
  for (const candidate of candidates) {
    const edits = distance(wanted, candidate.toLowerCase());
    if (edits < bestDistance) [best, bestDistance] = [candidate, edits];
  }
  return best === undefined ? '' : ` Did you mean "${best}"?`;
}
