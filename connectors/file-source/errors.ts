import path from 'node:path';
import { codeOf, FatalError, messageOf, TransientError } from '../../core/sdk/index.js';

const LASTING = new Set([
  'EACCES',
  'EPERM',
  'EISDIR',
  'ENOTDIR',
  'ELOOP',
  'ENAMETOOLONG',
  'ERR_INVALID_ARG_VALUE',
]);

export function notFound(file: string): string {
  return `${path.resolve(file)} does not exist (file).`;
}

/** Gives a system error its kind. Other errors already have one. */
export function explain(error: unknown, file: string): unknown {
  const code = codeOf(error);
  if (code === undefined) return error;
  const message = `Cannot read ${file}: ${messageOf(error)}.`;
  return LASTING.has(code)
    ? new FatalError(
        `${message} Check the path, and that the worker's user may read it and list its folder (file).`,
      )
    : new TransientError(message);
}

/** The result of a call on a path, or undefined if nothing is there. */
export async function ifPresent<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}
