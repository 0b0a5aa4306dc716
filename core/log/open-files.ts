import type { Disk, DiskFile } from './disk.js';

/** One file in one life. Compaction puts a new file under an old name, so the object is the identity. */
export interface FileRef {
  readonly path: string;
}

export interface Lease {
  readonly file: DiskFile;
  release(): void;
}

interface Entry {
  readonly opening: Promise<DiskFile>;
  users: number;
  forgotten: boolean;
}

/**
 * Keeps at most `limit` segment files open, however many partitions there are. A leased file is never
 * closed, and a writer keeps its lease until it has synced: closing first could hide a failed write-back.
 */
export class OpenFiles {
  readonly #disk: Disk;
  readonly #limit: number;
  /** Least recently used first. */
  readonly #entries = new Map<FileRef, Entry>();
  /** Each file that falls idle wakes one of these, the oldest. */
  readonly #waiting: (() => void)[] = [];

  constructor(disk: Disk, limit: number) {
    this.#disk = disk;
    this.#limit = limit;
  }

  async lease(ref: FileRef): Promise<Lease> {
    let woken = false;
    while (!this.#entries.has(ref) && this.#entries.size >= this.#limit && !this.#evict()) {
      await new Promise<void>((wake) => (woken ? this.#waiting.unshift(wake) : this.#waiting.push(wake)));
      woken = true;
    }
    // Its file was opened meanwhile, so the slot that it was woken for is the next waiter's.
    if (woken && this.#entries.has(ref)) this.#waiting.shift()?.();
    const entry = this.#entries.get(ref) ?? {
      opening: this.#disk.open(ref.path, 'existing'),
      users: 0,
      forgotten: false,
    };
    this.#entries.delete(ref);
    this.#entries.set(ref, entry);
    entry.users++;
    try {
      return { file: await entry.opening, release: () => this.#release(entry) };
    } catch (error) {
      if (this.#entries.get(ref) === entry) this.#entries.delete(ref);
      this.#release(entry);
      throw error;
    }
  }

  async use<T>(ref: FileRef, work: (file: DiskFile) => Promise<T>): Promise<T> {
    const lease = await this.lease(ref);
    try {
      return await work(lease.file);
    } finally {
      lease.release();
    }
  }

  /** Closes the file as soon as nobody is using it. */
  forget(ref: FileRef): void {
    const entry = this.#entries.get(ref);
    if (!entry) return;
    this.#entries.delete(ref);
    entry.forgotten = true;
    entry.users++;
    this.#release(entry);
  }

  #evict(): boolean {
    for (const [ref, entry] of this.#entries) {
      if (entry.users > 0) continue;
      this.forget(ref);
      return true;
    }
    return false;
  }

  #release(entry: Entry): void {
    if (--entry.users > 0) return;
    // Whatever was written has been synced, or its partition is offline, so a failed close loses nothing.
    if (entry.forgotten) entry.opening.then((file) => file.close()).catch(() => {});
    this.#waiting.shift()?.();
  }
}
