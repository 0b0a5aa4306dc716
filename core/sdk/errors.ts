/**
 * The three kinds of error. A connector classifies; the runtime handles each kind in one place.
 * Anything else that a task throws is taken for a bug, and is fatal.
 */

/** The network, overload, a full or read-only destination. The task is closed and started again, without end. */
export class TransientError extends Error {
  override readonly name = 'TransientError';
}

/** One record cannot be converted or stored, now or later. It follows `errors.tolerance`. */
export class BadRecordError extends Error {
  override readonly name = 'BadRecordError';
}

/** Config, permissions, a lost position. The task fails, so the message gives the cause and the cure. */
export class FatalError extends Error {
  override readonly name = 'FatalError';
}

/**
 * No failure: a converter or transform must fetch something first. The runtime waits and tries the record again;
 * if `ready` rejects, that is the record's error. This keeps promises off the path of every other record.
 */
export class NotReady extends Error {
  override readonly name = 'NotReady';

  constructor(readonly ready: Promise<unknown>) {
    super('A step is waiting for something that it needs.');
  }
}

/** From a destination's `effects`: the records go to a table or an index in which none takes another's place. */
export class NoKeyError extends FatalError {}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // Node reports a failed connection to a host with several addresses as a list with no message of its own.
  return error instanceof AggregateError && error.message === '' ? messageOf(error.errors[0]) : error.message;
}

/** The `code` of a system or driver error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}
