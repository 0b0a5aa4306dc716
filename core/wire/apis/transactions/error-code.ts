import { ERROR_CODES } from '../../../broker/errors.js';
import type { Context } from '../../api.js';
import { refusalOf } from '../../refusal.js';

/** The code for a coordinator's refusal. `fencedSince` is the API's first version that knows PRODUCER_FENCED. */
export function errorCodeOf(error: unknown, context: Context, fencedSince: number): number {
  const { errorCode } = refusalOf(error, context);
  // Clients take a storage error from a coordinator as fatal, and try this one again.
  if (errorCode === ERROR_CODES.KAFKA_STORAGE_ERROR) return ERROR_CODES.COORDINATOR_NOT_AVAILABLE;
  const unknownToClient = errorCode === ERROR_CODES.PRODUCER_FENCED && context.version < fencedSince;
  return unknownToClient ? ERROR_CODES.INVALID_PRODUCER_EPOCH : errorCode;
}

export function errorCodeAfter(work: Promise<void>, context: Context, fencedSince: number): Promise<number> {
  return work.then(
    () => ERROR_CODES.NONE,
    (error: unknown) => errorCodeOf(error, context, fencedSince),
  );
}

/** What `judge` returns for one partition of a request, or the code of its refusal. */
export function orErrorCode<T extends object>(context: Context, judge: () => T): T | number {
  try {
    return judge();
  } catch (error) {
    return refusalOf(error, context).errorCode;
  }
}
