import { FatalError, messageOf, TransientError } from '../../../core/sdk/index.js';
import type { SqliteAddress } from './address.js';

export const RESULT = {
  busy: 5,
  locked: 6,
  noMemory: 7,
  readOnly: 8,
  interrupt: 9,
  io: 10,
  full: 13,
  protocol: 15,
  schema: 17,
  tooBig: 18,
  constraint: 19,
  mismatch: 20,
  notADatabase: 26,
} as const;

const TRANSIENT = new Set<number>([
  ...[RESULT.busy, RESULT.locked, RESULT.noMemory, RESULT.readOnly, RESULT.interrupt],
  ...[RESULT.io, RESULT.full, RESULT.protocol, RESULT.schema],
]);

/** SQLite's primary result code for an error, classified or not. */
export function resultCode(error: unknown): number | undefined {
  if (!(error instanceof Error)) return undefined;
  return 'rawCode' in error && typeof error.rawCode === 'number'
    ? error.rawCode & 0xff
    : resultCode(error.cause);
}

export function isMissingTable(error: unknown): boolean {
  return messageOf(error).includes('no such table');
}

/** Turns what the driver threw into one line of the right kind. `doing` reads as "reading table x". */
export function classify(cause: unknown, { file }: SqliteAddress, doing: string): Error {
  if (cause instanceof FatalError || cause instanceof TransientError) return cause;
  const what = `SQLite file ${file}, ${doing}: ${messageOf(cause).replace(/\s+/g, ' ').replace(/\.$/, '')}.`;
  const code = resultCode(cause) ?? 0;
  if (code === RESULT.busy)
    return new TransientError(`${what} Another connection holds its lock.`, { cause });
  if (TRANSIENT.has(code)) return new TransientError(what, { cause });
  return new FatalError(code === RESULT.notADatabase ? `${what} Check connection.url.` : what, { cause });
}
