import type { OpenTransaction } from './database.js';

/**
 * Which of the transactions open `now` a ceiling must still wait for. All count at the first look. Later ones
 * began after the ceiling was noted, except that one of ours may have been prepared and so changed its id.
 */
export function stillBlocking(
  before: readonly OpenTransaction[] | undefined,
  now: readonly OpenTransaction[],
): readonly OpenTransaction[] {
  if (!before) return now;
  const known = new Set(before.map(({ id }) => id));
  const couldPrepare = before.some(({ prepared }) => !prepared);
  return now.filter(({ id, prepared }) => known.has(id) || (prepared && couldPrepare));
}
