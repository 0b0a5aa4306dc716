import { codeOf, FatalError, messageOf, TransientError } from '../../core/sdk/index.js';

const PERMISSION = "Give the worker's user write access, or change store.url.";
const IN_THE_WAY = 'a file is where a folder should be. Move it, or change store.url or topics.dir.';

/** What waiting will not mend. */
const LASTING = new Map([
  ['EACCES', `permission denied. ${PERMISSION}`],
  ['EPERM', `not permitted. ${PERMISSION} The file system must support hard links.`],
  ['ENOTSUP', 'the file system does not support hard links. Change store.url.'],
  ['EXDEV', 'its folders are on different file systems. Keep all of topics.dir on one.'],
  ['ENOTDIR', IN_THE_WAY],
  ['EEXIST', IN_THE_WAY],
  ['EISDIR', 'a folder is where a file should be. Move it, or change store.url or topics.dir.'],
  ['ELOOP', 'its symbolic links form a loop. Mend them, or change store.url.'],
  ['ENAMETOOLONG', "the name is too long. Shorten the topic's name, store.url or topics.dir."],
]);

const PASSING = new Map([
  ['ENOSPC', 'the disk is full. Free some space.'],
  ['EDQUOT', 'the disk quota is used up. Free some space.'],
  ['EROFS', 'the file system is read-only.'],
  ['ENOENT', 'it was removed while in use, perhaps by a task that took over the partition.'],
]);

/** Gives a system error its kind and one line. Anything else is returned as it is. */
export function diskError(cause: unknown, file: string): unknown {
  const code = codeOf(cause);
  if (code === undefined || code.startsWith('ERR_')) return cause;
  const lasting = LASTING.get(code);
  const message = `Cannot write to ${JSON.stringify(file)}: ${lasting ?? PASSING.get(code) ?? messageOf(cause)}`;
  return lasting === undefined ? new TransientError(message, { cause }) : new FatalError(message, { cause });
}
