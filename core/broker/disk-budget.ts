import { DiskFullError } from '../log/errors.js';
import type { Storage } from '../log/storage.js';
import type { BrokerSettings } from './broker-config.js';

/** How long after a refusal the disk still counts as being at its limit. */
const PRESSURE_MS = 2_000;

/** Decides whether users' topics may grow. What it leaves free is for internal topics and compaction. */
export class DiskBudget {
  readonly #storage: Storage;
  readonly #dataDir: string;
  readonly #budget: number;
  readonly #reserve: number;
  /** Free space plus our own bytes: it changes only when something else uses the disk. */
  #room = Infinity;
  #inFlight = 0;
  #refusedAt = -Infinity;

  constructor(storage: Storage, dataDir: string, settings: BrokerSettings) {
    this.#storage = storage;
    this.#dataDir = dataDir;
    this.#budget = settings['log.disk.budget.bytes'];
    this.#reserve = settings['log.disk.reserve.bytes'];
  }

  /** Whether appends are being refused, or the next one would be. */
  get atLimit(): boolean {
    return this.#storage.now() - this.#refusedAt < PRESSURE_MS || this.#objection(1) !== undefined;
  }

  async measure(): Promise<void> {
    const used = this.#storage.usedBytes;
    this.#room = used + (await this.#storage.disk.freeBytes(this.#dataDir));
  }

  /** Runs a write of this size, or throws a DiskFullError. */
  async spend<T>(bytes: number, write: () => Promise<T>): Promise<T> {
    const objection = this.#objection(bytes);
    this.#inFlight += bytes;
    try {
      if (objection) throw new DiskFullError(objection);
      return await write();
    } catch (error) {
      if (error instanceof DiskFullError) this.#refusedAt = this.#storage.now();
      throw error;
    } finally {
      this.#inFlight -= bytes;
    }
  }

  #objection(bytes: number): string | undefined {
    const total = this.#storage.usedBytes + this.#inFlight + bytes;
    if (this.#budget >= 0 && total > this.#budget) {
      return `Topics have reached log.disk.budget.bytes (${this.#budget}). Raise it, lower a topic's retention, or delete a topic.`;
    }
    if (this.#room - total < this.#reserve) {
      return `The disk that holds ${this.#dataDir} is down to log.disk.reserve.bytes (${this.#reserve}). Free some space, lower a topic's retention, or delete a topic.`;
    }
    return undefined;
  }
}
