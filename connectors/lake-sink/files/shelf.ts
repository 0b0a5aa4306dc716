import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { messageOf, TransientError, type Value } from '../../../core/sdk/index.js';
import type { MemoryMeter } from '../format.js';
import type { Spillable } from './budget.js';
import { packRows, unpackRows } from './packed-value.js';

/** The characters that are written, and later read back, in one piece. */
const PIECE = 128 * 1024;
const STRING_BYTES = 40;

/** The rows of one file: first those on disk, then those in memory. */
export interface Drawer {
  /** The start and the length of each piece, in turn: pairs would take three times the memory. */
  readonly pieces: number[];
  readonly lines: string[];
}

/**
 * Keeps one partition's rows for files that are encoded only at the commit, since thousands of encoders would not
 * fit in memory. It spills to a local file with no name, so a killed process leaves nothing behind.
 */
export class Shelf implements Spillable {
  bufferedBytes = 0;
  readonly #memory: MemoryMeter;
  readonly #drawers: Drawer[] = [];
  #file: fs.FileHandle | undefined;
  #size = 0;

  constructor(memory: MemoryMeter) {
    this.#memory = memory;
  }

  newDrawer(): Drawer {
    const drawer = { pieces: [], lines: [] };
    this.#drawers.push(drawer);
    return drawer;
  }

  put(drawer: Drawer, rows: Value[]): void {
    const line = packRows(rows);
    drawer.lines.push(line);
    this.#meter(line, 1);
  }

  async spill(): Promise<void> {
    let unwritten: Buffer[] = [];
    let written = this.#size;
    const write = async (): Promise<void> => {
      const bytes = Buffer.concat(unwritten);
      [unwritten, written] = [[], this.#size];
      await this.#use((file) => file.appendFile(bytes));
    };
    for (const drawer of this.#drawers) {
      for (const lines of this.#takeLines(drawer)) {
        const piece = Buffer.from(lines.join('\n'));
        drawer.pieces.push(this.#size, piece.length);
        unwritten.push(piece);
        this.#size += piece.length;
        if (this.#size - written >= 8 * PIECE) await write();
      }
    }
    if (unwritten.length > 0) await write();
  }

  /** Gives what each `put` was given, in order, a bounded number at a time. */
  async *take(drawer: Drawer): AsyncIterable<Value[][]> {
    for (let index = 0; index < drawer.pieces.length; index += 2) {
      const [start = 0, length = 0] = drawer.pieces.slice(index, index + 2);
      const piece = Buffer.allocUnsafe(length);
      const { bytesRead } = await this.#use((file) => file.read(piece, 0, length, start));
      if (bytesRead < length) throw new TransientError(`A temporary file in ${os.tmpdir()} was cut short.`);
      yield piece.toString().split('\n').map(unpackRows);
    }
    for (const lines of this.#takeLines(drawer)) yield lines.map(unpackRows);
  }

  async close(): Promise<void> {
    await this.#file?.close();
  }

  *#takeLines(drawer: Drawer): Iterable<string[]> {
    let [piece, characters]: [string[], number] = [[], 0];
    for (const line of drawer.lines.splice(0)) {
      this.#meter(line, -1);
      piece.push(line);
      characters += line.length;
      if (characters < PIECE) continue;
      yield piece;
      [piece, characters] = [[], 0];
    }
    if (piece.length > 0) yield piece;
  }

  #meter(line: string, sign: 1 | -1): void {
    const bytes = sign * (STRING_BYTES + 2 * line.length);
    this.bufferedBytes += bytes;
    this.#memory.bytes += bytes;
  }

  async #use<T>(action: (file: fs.FileHandle) => Promise<T>): Promise<T> {
    try {
      if (!this.#file) {
        const name = path.join(os.tmpdir(), `headrace-rows-${randomUUID()}`);
        this.#file = await fs.open(name, 'ax+', 0o600);
        await fs.unlink(name);
      }
      return await action(this.#file);
    } catch (cause) {
      const message = `Cannot keep rows in ${os.tmpdir()}: ${messageOf(cause)}. Free some space, or set TMPDIR.`;
      throw new TransientError(message, { cause });
    }
  }
}
