import { BadRecordError, NotReady, sleep, TransientError } from '../../../core/sdk/index.js';
import type { TaskSetup } from './task-setup.js';

/** Connect's first wait; each later one is twice as long. */
const FIRST_DELAY_MS = 300;

/**
 * Runs `step` on each item, in order. Only an item that throws costs a promise: it is tried again after NotReady,
 * and within errors.retry.timeout after a passing fault. `onBad` says whether to go on; so does the result.
 */
export async function attemptEach<T>(
  items: readonly T[],
  step: (item: T) => void,
  onBad: (item: T, error: BadRecordError) => boolean,
  setup: TaskSetup,
): Promise<boolean> {
  for (const item of items) {
    try {
      step(item);
    } catch (thrown) {
      const error = await persist(() => step(item), thrown, setup);
      if (error && !onBad(item, error)) return false;
    }
  }
  return true;
}

/** A passing fault is never the record's fault: once the time is up it is thrown, and the task starts again. */
async function persist(
  step: () => void,
  first: unknown,
  setup: TaskSetup,
): Promise<BadRecordError | undefined> {
  const { common, context, stopping } = setup;
  const timeoutMs = common['errors.retry.timeout'];
  const deadline = performance.now() + (timeoutMs < 0 ? Infinity : timeoutMs);
  let failures = 0;
  try {
    for (let error = first; ;) {
      if (error instanceof BadRecordError) return error;
      const leftMs = deadline - performance.now();
      if (error instanceof TransientError && leftMs > 0 && !stopping.aborted) {
        context.waiting(error.message);
        const delayMs = Math.min(
          FIRST_DELAY_MS * 2 ** failures++,
          common['errors.retry.delay.max.ms'],
          leftMs,
        );
        await sleep(delayMs, stopping);
      } else if (!(error instanceof NotReady)) {
        throw error;
      }
      try {
        if (error instanceof NotReady) await error.ready;
        step();
        return undefined;
      } catch (next) {
        error = next;
      }
    }
  } finally {
    if (failures > 0) context.waiting(undefined);
  }
}
