import { ERROR_CODES } from '../../../broker/errors.js';
import type { Context } from '../../api.js';
import { refusalOf } from '../../refusal.js';

/** Consumers give up on a storage error from a coordinator. As in Kafka, they are told to look for it again. */
export function groupErrorOf(thrown: unknown, context: Context): number {
  const { errorCode } = refusalOf(thrown, context);
  return errorCode === ERROR_CODES.KAFKA_STORAGE_ERROR ? ERROR_CODES.NOT_COORDINATOR : errorCode;
}

/** The error code with which `work` ends. It starts before this returns. */
export async function outcomeOf(context: Context, work: () => unknown): Promise<number> {
  try {
    await work();
    return ERROR_CODES.NONE;
  } catch (error) {
    return groupErrorOf(error, context);
  }
}

/** Null once the client has gone: a rebalance can take minutes, and a port that is closing cannot wait for it. */
export function whileConnected<T>(answer: Promise<T>, { signal }: Context): Promise<T | null> {
  return new Promise((resolve, reject) => {
    const gone = (): void => resolve(null);
    if (signal.aborted) gone();
    signal.addEventListener('abort', gone);
    void answer.then(resolve, reject).finally(() => signal.removeEventListener('abort', gone));
  });
}
