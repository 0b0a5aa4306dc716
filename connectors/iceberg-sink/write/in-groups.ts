/** A small file costs mostly waiting, for a sync or a round trip, so several are written together. */
const GROUP = 8;

/** Nothing is still running when it throws, so the caller can clear up. */
export async function inGroups<T>(
  items: readonly T[],
  signal: AbortSignal,
  work: (item: T) => Promise<void>,
): Promise<void> {
  for (let at = 0; at < items.length; at += GROUP) {
    signal.throwIfAborted();
    for (const result of await Promise.allSettled(items.slice(at, at + GROUP).map(work)))
      if (result.status === 'rejected') throw result.reason;
  }
}
