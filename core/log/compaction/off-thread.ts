import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import { asError, DamagedLogError } from '../errors.js';
import type { Compactor } from './job.js';
import type { ThreadMessage } from './thread.js';

/** Compacts on a thread of its own, which ends with the job and so gives its memory back. */
export const compactOffThread: Compactor = async (job, swapIn, signal) => {
  const thread = new Worker(new URL('./thread.js', import.meta.url), { workerData: job });
  try {
    for await (const [message] of on(thread, 'message', { signal }) as AsyncIterable<[ThreadMessage]>) {
      if ('result' in message) return message.result;
      await swapIn(message.cleaned);
      thread.postMessage('in place');
    }
    throw new Error('the compaction thread ended without a result');
  } catch (thrown) {
    // An error keeps its name across threads, but not its class.
    const error = asError(thrown);
    throw error.name === DamagedLogError.name ? new DamagedLogError(error.message) : error;
  } finally {
    await thread.terminate();
  }
};
