import { codeOf, FatalError, messageOf, TransientError } from '../../core/sdk/index.js';

const CURES = new Map([
  ['ENOENT', 'Create its folder, or correct the path'],
  ['ENOTDIR', 'Correct the path'],
  ['ELOOP', 'Correct the path'],
  ['ENAMETOOLONG', 'Correct the path'],
  ['ERR_INVALID_ARG_VALUE', 'Correct the path'],
  ['EISDIR', 'Name a file, not a folder'],
  ['EACCES', "Let the worker's user read and write it, or choose another path"],
  ['EPERM', "Let the worker's user read and write it, or choose another path"],
  ['EFBIG', 'Rotate it: it is as large as a file may be here'],
]);

/** Gives a system error its kind. What a person need not mend, such as a full disk, is transient. */
export function explain(error: unknown, file: string): unknown {
  const code = codeOf(error);
  if (code === undefined) return error;
  const message = `Cannot write to ${file}: ${messageOf(error)}.`;
  const cure = CURES.get(code);
  return cure ? new FatalError(`${message} ${cure} (file).`) : new TransientError(message);
}
