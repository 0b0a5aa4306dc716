import { setImmediate } from 'node:timers/promises';
import type { Logger } from 'pino';
import { RefusedError } from '../../../core/cluster/cluster.js';
import { Bell, messageOf, sleep } from '../../../core/sdk/index.js';
import type { Crew } from '../placement.js';
import type { Stores } from '../stores/open.js';
import type { Receipt } from './receipts.js';

const LONG_POLL_MS = 5_000;
const RETRY_MS = 500;
/** How often a busy task's counts are stored. */
const REPORT_MS = 2_000;

export interface FollowerOptions {
  readonly shared: NonNullable<Stores['shared']>;
  readonly crew: Crew;
  readonly log: Logger;
  readonly signal: AbortSignal;
  /** Hears how far this worker has acted: whenever that changes, and every two seconds. */
  readonly progressed: (receipt: Receipt) => void;
}

/** Keeps this worker's runners in line with the config topic, and its view of the statuses fresh. */
export class Follower {
  readonly #options: FollowerOptions;
  readonly #progress = new Bell();
  /** By connector, how many passes have not finished. */
  readonly #busy = new Map<string, number>();
  #sequence = -1;
  #generation = -1;

  constructor(options: FollowerOptions) {
    this.#options = options;
    const { shared, signal } = options;
    const wait = { ms: LONG_POLL_MS, signal };
    shared.configs.onRead = () => {
      if (shared.configs.sequence !== this.#sequence) this.follow();
    };
    void this.#repeat(() => shared.configs.awaitNews(wait));
    for (const partition of shared.statuses.partitions)
      void this.#repeat(() => shared.statuses.awaitNews(partition, wait));
    void this.#repeat(() => this.#tell());
  }

  /** One connector's slow flush holds up no other's change. */
  follow(generation = this.#generation): void {
    const { shared, crew, log } = this.#options;
    [this.#sequence, this.#generation] = [shared.configs.sequence, generation];
    for (const name of crew.names()) {
      this.#count(name, 1);
      void crew
        .follow(name)
        .catch((error: unknown) =>
          log.error({ connector: name }, `A change could not be followed: ${messageOf(error)}`),
        )
        .finally(() => this.#count(name, -1));
    }
    this.#progress.ring();
  }

  #count(name: string, step: number): void {
    const passes = (this.#busy.get(name) ?? 0) + step;
    if (passes > 0) this.#busy.set(name, passes);
    else this.#busy.delete(name);
    this.#progress.ring();
  }

  async #tell(): Promise<void> {
    const { progressed, signal } = this.#options;
    await this.#progress.wait(REPORT_MS, signal);
    // Most passes find nothing to do, and have ended by then.
    await setImmediate();
    if (!signal.aborted)
      progressed({ generation: this.#generation, sequence: this.#sequence, busy: [...this.#busy.keys()] });
  }

  async #repeat(step: () => Promise<void>): Promise<void> {
    const { signal, log } = this.#options;
    for (let told: string | undefined; !signal.aborted;) {
      try {
        await step();
        told = undefined;
      } catch (error) {
        // That the cluster is away is told elsewhere.
        const isOutage = error instanceof RefusedError && error.kind === 'unavailable';
        if (!signal.aborted && told !== messageOf(error))
          log[isOutage ? 'debug' : 'warn'](
            `Could not read what the other workers wrote: ${messageOf(error)}`,
          );
        told = messageOf(error);
        await sleep(RETRY_MS, signal);
      }
    }
  }
}
