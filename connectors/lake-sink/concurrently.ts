import pLimit from 'p-limit';

/** Enough to hide a store's round trips, and few enough that the files being sealed stay within the budget. */
const CALLS_AT_ONCE = 8;

/** Maps a few items at a time. After a failure it begins no more, and it rejects only when none is still running. */
export async function concurrently<T, R>(items: Iterable<T>, action: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  const failures: unknown[] = [];
  await pLimit(CALLS_AT_ONCE).map(items, async (item, index) => {
    try {
      if (failures.length === 0) results[index] = await action(item);
    } catch (error) {
      failures.push(error);
    }
  });
  if (failures.length > 0) throw failures[0];
  return results;
}
