import path from 'node:path';
import pLimit from 'p-limit';
import type { Storage } from '../../log/storage.js';
import { JsonFile } from '../json-file.js';

const BLOCK = 1000;

/** Gives out producer ids, each only once: a block is recorded as taken before any id in it is used. */
export class ProducerIds {
  readonly #file: JsonFile<{ readonly takenBelow: number }>;
  readonly #now: () => number;
  readonly #lane = pLimit(1);
  #next = 0;
  #takenBelow = 0;

  constructor({ disk, now }: Storage, dataDir: string) {
    this.#file = new JsonFile(disk, path.join(dataDir, 'producer-ids.json'));
    this.#now = now;
  }

  take(): Promise<number> {
    return this.#lane(async () => {
      if (this.#next === this.#takenBelow) await this.#takeBlock();
      return this.#next++;
    });
  }

  async #takeBlock(): Promise<void> {
    // Following the clock keeps ids apart even when a data directory is wiped or restored under a running
    // client. Two producers with one id would have their batches taken for each other's repeats.
    const first = Math.max((await this.#file.read())?.takenBelow ?? 0, this.#now() * BLOCK);
    await this.#file.write({ takenBelow: first + BLOCK });
    [this.#next, this.#takenBelow] = [first, first + BLOCK];
  }
}
