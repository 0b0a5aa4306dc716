import type { Logger } from 'pino';
import { messageOf } from '../../core/sdk/index.js';
import type { Worker } from '../runtime/worker.js';
import { type Note, syncFiles } from './file-sync.js';
import { settledReadings } from './file-watch.js';
import type { Review } from './review.js';

export interface FollowOptions {
  readonly watch?: boolean;
  readonly prune?: boolean;
}

/** Keeps a worker in line with its config files, and tells of each problem once for as long as it lasts. */
export class FileFollower {
  readonly #worker: Worker;
  readonly #paths: readonly string[];
  readonly #prune: boolean;
  readonly #log: Logger;
  #told: readonly Note[] = [];

  constructor(worker: Worker, paths: readonly string[], { prune = false }: FollowOptions, log: Logger) {
    this.#worker = worker;
    this.#paths = paths;
    this.#prune = prune;
    this.#log = log;
  }

  async apply(reviews: readonly Review[]): Promise<readonly Note[]> {
    const notes = await syncFiles(this.#worker, this.#paths, reviews, this.#prune);
    for (const { level, connector, message } of notes) {
      const isKnown = this.#told.some((each) => each.connector === connector && each.message === message);
      if (level === 'info' || !isKnown) this.#log[level]({ connector }, message);
    }
    return (this.#told = notes);
  }

  /** Until the signal aborts. After a failure, as on a full disk, it starts again from a fresh reading. */
  async watch(read: () => readonly Review[], signal: AbortSignal): Promise<void> {
    for (let failure: string | undefined; !signal.aborted;) {
      try {
        for await (const reviews of settledReadings(this.#paths, read, signal)) {
          await this.apply(reviews);
          failure = undefined;
        }
      } catch (error) {
        if (!signal.aborted && failure !== messageOf(error))
          this.#log.error(`The config files could not be applied: ${messageOf(error)} Retrying.`);
        failure = messageOf(error);
      }
    }
  }
}
