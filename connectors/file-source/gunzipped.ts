import type { FileHandle } from 'node:fs/promises';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { codeOf, messageOf } from '../../core/sdk/index.js';
import { UnfinishedFile, UnreadableFile } from './errors.js';

const CHUNK_BYTES = 256 * 1024;
const STILL_WRITING_MS = 60_000;

/** Reads a gzip file by uncompressed position. Going forward is cheap; going back starts again. */
export class Gunzipped {
  readonly #handle: FileHandle;
  readonly #path: string;
  #chunks: AsyncIterator<Buffer, undefined> | undefined;
  /** The bytes from `#start` that the stream has given. */
  #window: Buffer = Buffer.alloc(0);
  #start = 0;

  constructor(handle: FileHandle, path: string) {
    this.#handle = handle;
    this.#path = path;
  }

  async read(position: number, length: number): Promise<Buffer> {
    if (position < this.#start) await this.close();
    const pieces = [this.#window];
    let end = this.#start + this.#window.length;
    while (end < position + length) {
      const chunk = await this.#next();
      if (chunk === undefined) break;
      if (end <= position) [pieces.length, this.#start] = [0, end];
      pieces.push(chunk);
      end += chunk.length;
    }
    const start = Math.min(position, end);
    this.#window = Buffer.concat(pieces).subarray(start - this.#start);
    this.#start = start;
    return this.#window.subarray(0, length);
  }

  async close(): Promise<void> {
    await this.#chunks?.return?.();
    [this.#chunks, this.#window, this.#start] = [undefined, Buffer.alloc(0), 0];
  }

  async #next(): Promise<Buffer | undefined> {
    // The iterator reports the pipeline's errors.
    this.#chunks ??= pipeline(
      Readable.from(this.#compressed(), { objectMode: false }),
      createGunzip({ chunkSize: CHUNK_BYTES }),
      () => undefined,
    )[Symbol.asyncIterator]();
    try {
      return (await this.#chunks.next()).value;
    } catch (error) {
      if (!codeOf(error)?.startsWith('Z_')) throw error;
      const problem = `The file ${this.#path} cannot be decompressed: ${messageOf(error)}.`;
      throw Date.now() - (await this.#handle.stat()).mtimeMs < STILL_WRITING_MS
        ? new UnfinishedFile(`${problem} It may still be being written.`)
        : new UnreadableFile(`${problem} Repair it, or move it away to go on without its lines.`);
    }
  }

  /** The handle's own read stream would close the handle when it is destroyed. */
  async *#compressed(): AsyncGenerator<Buffer> {
    for (let position = 0; ;) {
      const { buffer, bytesRead } = await this.#handle.read(Buffer.allocUnsafe(CHUNK_BYTES), { position });
      if (bytesRead === 0) return;
      position += bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
  }
}
