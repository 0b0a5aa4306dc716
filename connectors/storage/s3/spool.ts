import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { messageOf, TransientError } from '../../../core/sdk/index.js';

const BLOCK = 256 * 1024;

/** Bytes that wait in a spool. */
export interface Waiting {
  readonly blocks: number[];
  bytes: number;
}

/**
 * Keeps the open files' bytes on local disk until there are enough for a part. All share one file, in blocks
 * that are used again. That file has no name, so a killed process leaves nothing behind.
 */
export class Spool {
  readonly #free: number[] = [];
  #blocks = 0;
  #file: Promise<fs.FileHandle> | undefined;

  async add(waiting: Waiting, piece: Uint8Array): Promise<void> {
    for (let done = 0; done < piece.length;) {
      const used = waiting.bytes % BLOCK;
      if (waiting.bytes === waiting.blocks.length * BLOCK)
        waiting.blocks.push(this.#free.pop() ?? this.#blocks++);
      const position = (waiting.blocks.at(-1) ?? 0) * BLOCK + used;
      const length = Math.min(BLOCK - used, piece.length - done);
      const { bytesWritten } = await this.#use((file) => file.write(piece, done, length, position));
      done += bytesWritten;
      waiting.bytes += bytesWritten;
    }
  }

  /** Moves all that waits into the start of `target`. */
  async take(waiting: Waiting, target: Uint8Array): Promise<void> {
    for (const [index, block] of waiting.blocks.entries()) {
      const length = Math.min(BLOCK, waiting.bytes - index * BLOCK);
      const { bytesRead } = await this.#use((file) =>
        file.read(target, index * BLOCK, length, block * BLOCK),
      );
      if (bytesRead < length) throw new TransientError(`A temporary file in ${os.tmpdir()} was cut short.`);
    }
    this.drop(waiting);
  }

  drop(waiting: Waiting): void {
    for (const block of waiting.blocks.splice(0)) this.#free.push(block);
    waiting.bytes = 0;
  }

  async close(): Promise<void> {
    await this.#file?.then((file) => file.close()).catch(() => {});
  }

  async #use<T>(action: (file: fs.FileHandle) => Promise<T>): Promise<T> {
    try {
      return await action(await (this.#file ??= namelessFile()));
    } catch (cause) {
      const message = `Cannot keep an upload's bytes in ${os.tmpdir()}: ${messageOf(cause)}. Free some space, or set TMPDIR.`;
      throw new TransientError(message, { cause });
    }
  }
}

async function namelessFile(): Promise<fs.FileHandle> {
  const name = path.join(os.tmpdir(), `headrace-upload-${randomUUID()}`);
  const file = await fs.open(name, 'wx+', 0o600);
  await fs.unlink(name);
  return file;
}
