import { localDisk } from '../../core/log/disk.ts';

export function systemError(code: string): Error {
  return Object.assign(new Error(code), { code });
}

/**
 * The real disk, with a hook around each call. `disk.intercept = (operation, path, proceed, args) => ...`
 * may delay a call, fail it, or do part of it.
 */
export function faultyDisk() {
  const around =
    (operation, file, call) =>
    (...args) =>
      disk.intercept(
        operation,
        file ?? args[0],
        (...other) => call(...(other.length > 0 ? other : args)),
        args,
      );
  const wrapAll = (target, file?) =>
    Object.fromEntries(
      Object.entries(target).map(([operation, call]) => [operation, around(operation, file, call)]),
    );
  const disk = {
    ...wrapAll({ ...localDisk, open: async (file, mode) => wrapAll(await localDisk.open(file, mode), file) }),
    intercept: (_operation, _file, proceed) => proceed(),
  };
  return disk;
}
