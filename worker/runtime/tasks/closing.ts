import { messageOf, type TaskContext } from '../../../core/sdk/index.js';

/** Runs a task and then closes it. A failure to close loses nothing, and must not hide the error that came first. */
export async function closingAfter<T>(
  task: { close(): Promise<void> },
  context: TaskContext,
  work: () => Promise<T>,
): Promise<T> {
  try {
    return await work();
  } finally {
    await task
      .close()
      .catch((error: unknown) => context.log.debug(`Closing the task failed: ${messageOf(error)}`));
  }
}
