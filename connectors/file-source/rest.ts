import fs, { type FSWatcher } from 'node:fs';
import { Bell } from '../../core/sdk/index.js';
import type { FileState } from './content.js';

/** As long as Kafka's own file source waits at the end of its file. */
const REST_MS = 1000;
/** A change may leave a file's size and its coarse times as they were, so it is still read now and then. */
const MOST_CHECKS = 10;

export interface Resting {
  /** The rest goes on while the name leads to this, unchanged. */
  readonly state: FileState;
  /** When there is something to do even so. */
  readonly until: number;
}

/**
 * The wait between looks at a file that has long been quiet. It ends early if the system reports a change, which a
 * network disk may not. Otherwise it checks on each whole second, so that many tasks wake their thread once.
 */
export async function rest(file: string, signal: AbortSignal, resting?: Resting): Promise<void> {
  const changed = new Bell();
  let isOver = signal.aborted;
  const end = (): void => {
    isOver = true;
    changed.ring();
  };
  let watcher: FSWatcher | undefined;
  try {
    watcher = fs.watch(file, end).on('error', end);
  } catch {
    // The file is missing, or there are no watches left: the next look finds any change.
  }
  signal.addEventListener('abort', end);
  for (let left = MOST_CHECKS; !isOver; left--) {
    await changed.wait(REST_MS - (Date.now() % REST_MS));
    if (!resting || left === 1 || Date.now() >= resting.until || !(await isUnchanged(file, resting.state)))
      break;
  }
  signal.removeEventListener('abort', end);
  watcher?.close();
}

/** Any error ends the rest, and is met again by the task's own look. */
function isUnchanged(file: string, { inode, size, changed }: FileState): Promise<boolean> {
  return new Promise((resolve) =>
    fs.stat(file, (error, stats) =>
      resolve(
        !error && stats.size === size && stats.ino === Number(inode) && Math.floor(stats.ctimeMs) === changed,
      ),
    ),
  );
}
