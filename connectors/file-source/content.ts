import { constants, type BigIntStats } from 'node:fs';
import fs, { type FileHandle } from 'node:fs/promises';
import { FatalError, insistOnAllowed, insistOnOpened } from '../../core/sdk/index.js';
import { ifPresent } from '../storage/if-present.js';
import { Gunzipped } from './gunzipped.js';

export interface FileState {
  /** The inode and its time of birth, since a new file can reuse an inode. */
  readonly id: string;
  readonly inode: bigint;
  readonly size: number;
  /** Microseconds since the epoch. */
  readonly modified: number;
  /** Milliseconds since the epoch. A rename counts. */
  readonly changed: number;
}

export function stateOf(stats: BigIntStats): FileState {
  return {
    id: `${stats.ino}@${stats.birthtimeNs}`,
    inode: stats.ino,
    size: Number(stats.size),
    modified: Number(stats.mtimeNs / 1000n),
    changed: Number(stats.ctimeMs),
  };
}

/** An open file, which stays the same file whatever happens to its name. */
export class Content {
  readonly #handle: FileHandle;
  readonly #gunzipped: Gunzipped | undefined;

  private constructor(
    readonly path: string,
    /** As it was when it was opened. */
    readonly opened: FileState,
    handle: FileHandle,
    gzip: boolean,
  ) {
    this.#handle = handle;
    this.#gunzipped = gzip ? new Gunzipped(handle, path) : undefined;
  }

  /** Undefined if there is no such file. */
  static async open(path: string, { gzip = false, key = 'file' } = {}): Promise<Content | undefined> {
    insistOnAllowed(path, key);
    // Without O_NONBLOCK, opening a pipe would wait for a writer.
    const handle = await ifPresent(fs.open(path, constants.O_RDONLY | constants.O_NONBLOCK));
    if (handle === undefined) return undefined;
    try {
      insistOnOpened(handle.fd, path, key);
      const stats = await handle.stat({ bigint: true });
      if (stats.isFile()) return new Content(path, stateOf(stats), handle, gzip);
      throw new FatalError(
        `${path} is a ${stats.isDirectory() ? 'folder' : 'pipe or device'}. Name a regular file, or a folder with a / at its end (file).`,
      );
    } catch (error) {
      await handle.close();
      throw error;
    }
  }

  get isCompressed(): boolean {
    return this.#gunzipped !== undefined;
  }

  async state(): Promise<FileState> {
    return stateOf(await this.#handle.stat({ bigint: true }));
  }

  /** Fewer than `length` bytes means that the content ends there. Positions count uncompressed bytes. It may use `memory`. */
  async read(position: number, length: number, memory?: Buffer): Promise<Buffer> {
    if (this.#gunzipped) return this.#gunzipped.read(position, length);
    const buffer = memory ?? Buffer.allocUnsafe(length);
    let filled = 0;
    while (filled < length) {
      const { bytesRead } = await this.#handle.read(buffer, filled, length - filled, position + filled);
      if (bytesRead === 0) break;
      filled += bytesRead;
    }
    return buffer.subarray(0, filled);
  }

  async close(): Promise<void> {
    await this.#gunzipped?.close();
    await this.#handle.close();
  }
}
