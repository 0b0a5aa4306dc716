import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { codeOf, sleep, TransientError } from '../../core/sdk/index.js';

/** A lock is held for one append. One this old was left by a thread or a machine that is gone. */
const STALE_MS = 10_000;
const RETRY_MS = 2;

/**
 * Makes tasks on any thread or process take turns at a file. Appends alone would need no lock, but cutting off
 * half a line does: without one, a task could cut what another has just written.
 */
export class AppendLock {
  readonly #path: string;

  constructor(file: string) {
    const { dir, base } = path.parse(fs.existsSync(file) ? fs.realpathSync(file) : path.resolve(file));
    this.#path = path.join(mayWrite(dir) ? dir : os.tmpdir(), `.${base}.lock`);
  }

  /** `work` is synchronous, so that nothing else on this thread can prolong the hold. */
  async hold(work: () => void, signal?: AbortSignal): Promise<void> {
    let fd;
    while ((fd = createIfAbsent(this.#path)) === undefined) {
      signal?.throwIfAborted();
      if (isStale(this.#path)) this.#breakStale();
      await sleep(RETRY_MS, signal);
    }
    const isHeld = (): boolean => fs.fstatSync(fd).nlink > 0;
    try {
      fs.writeSync(fd, `${process.pid} ${os.hostname()}`);
      work();
      if (!isHeld())
        throw new TransientError(`An append took so long that another task took ${this.#path} over.`);
    } finally {
      if (isHeld()) fs.rmSync(this.#path, { force: true });
      fs.closeSync(fd);
    }
  }

  /** Under a second lock, or one task could remove the fresh lock that another took in place of the stale one. */
  #breakStale(): void {
    const guard = `${this.#path}.break`;
    const fd = createIfAbsent(guard);
    if (fd === undefined) {
      if (isStale(guard)) fs.rmSync(guard, { force: true });
      return;
    }
    try {
      if (isStale(this.#path)) fs.rmSync(this.#path, { force: true });
    } finally {
      fs.closeSync(fd);
      fs.rmSync(guard, { force: true });
    }
  }
}

function mayWrite(dir: string): boolean {
  try {
    fs.accessSync(dir, fs.constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

function createIfAbsent(file: string): number | undefined {
  try {
    return fs.openSync(file, 'wx');
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return undefined;
    throw error;
  }
}

function isStale(lock: string): boolean {
  try {
    if (Math.abs(Date.now() - fs.statSync(lock).mtimeMs) > STALE_MS) return true;
    const [pid, host] = fs.readFileSync(lock, 'utf8').split(' ');
    // Signal 0 only asks whether the process exists.
    if (host === os.hostname()) process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return codeOf(error) === 'ESRCH';
  }
}
