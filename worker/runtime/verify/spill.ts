import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { FatalError, messageOf } from '../../../core/sdk/index.js';

const BUCKETS = 256;
/** One key's lines never part, so splitting must give up somewhere. */
const MAX_DEPTH = 3;

export interface SpillLimits {
  /** Characters held before they go to disk. */
  readonly held: number;
  /** Bytes of one group. A larger one is split again. */
  readonly group: number;
}

const LIMITS: SpillLimits = { held: 8 << 20, group: 16 << 20 };

interface Bucket {
  lines: string[];
  readonly extents: { readonly at: number; readonly length: number }[];
  bytes: number;
}

/**
 * Lines of text, handed back in groups that fit in memory. All the lines of one id are in one group, in the order in
 * which they were added. The file has no name, so that nothing is left of it however the process ends.
 */
export class Spill {
  readonly #limits: SpillLimits;
  readonly #depth: number;
  readonly #buckets = Array.from({ length: BUCKETS }, (): Bucket => ({ lines: [], extents: [], bytes: 0 }));
  #held = 0;
  #file: fs.FileHandle | undefined;
  #size = 0;

  constructor(limits = LIMITS, depth = 0) {
    this.#limits = limits;
    this.#depth = depth;
  }

  /** Neither part has a line break, and the id has no tab. The line is the id, a tab and the rest. */
  add(id: string, rest: string): void {
    this.#buckets[hash(id, this.#depth) % BUCKETS]?.lines.push(`${id}\t${rest}\n`);
    this.#held += id.length + rest.length + 32;
  }

  /** Call it after each batch of lines. */
  async relieve(): Promise<void> {
    if (this.#held < this.#limits.held) return;
    const parts = this.#buckets.map((bucket) => {
      const bytes = Buffer.from(bucket.lines.join(''));
      if (bytes.length > 0) bucket.extents.push({ at: this.#size, length: bytes.length });
      [bucket.lines, bucket.bytes] = [[], bucket.bytes + bytes.length];
      this.#size += bytes.length;
      return bytes;
    });
    this.#held = 0;
    try {
      this.#file ??= await nameless();
      await this.#file.writeFile(Buffer.concat(parts));
    } catch (cause) {
      throw new FatalError(
        `The comparison needs room in ${os.tmpdir()}: ${messageOf(cause)}. Free some, or start the worker with another TMPDIR.`,
      );
    }
  }

  /** Each group comes as batches of lines. Read one to its end before asking for the next. */
  async *groups(): AsyncGenerator<AsyncIterable<string[]>> {
    for (const bucket of this.#buckets) {
      if (bucket.bytes <= this.#limits.group || this.#depth === MAX_DEPTH) {
        if (bucket.bytes > 0 || bucket.lines.length > 0) yield this.#read(bucket);
        continue;
      }
      const finer = new Spill(this.#limits, this.#depth + 1);
      try {
        for await (const lines of this.#read(bucket)) {
          for (const line of lines) {
            const tab = line.indexOf('\t');
            finer.add(line.slice(0, tab), line.slice(tab + 1));
          }
          await finer.relieve();
        }
        yield* finer.groups();
      } finally {
        await finer.close();
      }
    }
  }

  async close(): Promise<void> {
    await this.#file?.close();
  }

  async *#read(bucket: Bucket): AsyncGenerator<string[]> {
    const linesOf = (text: string): string[] => text.split('\n').slice(0, -1);
    for (const { at, length } of bucket.extents) {
      const bytes = Buffer.allocUnsafe(length);
      const read = await this.#file?.read(bytes, 0, length, at);
      if (read?.bytesRead !== length)
        throw new Error('the spill file is shorter than what was written to it');
      yield linesOf(bytes.toString());
    }
    yield linesOf(bucket.lines.splice(0).join(''));
  }
}

async function nameless(): Promise<fs.FileHandle> {
  const name = path.join(os.tmpdir(), `headrace-verify-${randomUUID()}`);
  const file = await fs.open(name, 'wx+', 0o600);
  await fs.unlink(name);
  return file;
}

/** FNV-1a with a final mix, so that each seed spreads the ids in its own way. */
function hash(id: string, seed: number): number {
  let value = 0x811c9dc5 ^ Math.imul(seed, 0x9e3779b9);
  for (let at = 0; at < id.length; at++) value = Math.imul(value ^ id.charCodeAt(at), 0x01000193);
  value = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  return (value ^ (value >>> 13)) >>> 8;
}
