import { Batch } from './batch.js';
import type { Operation } from './operation.js';

/** A record may be much larger than its document, as when it carries its schema. */
const MAX_RECORD_BYTES = 5 * 1024 * 1024;

export interface LaneOptions {
  readonly maxRecords: number;
  readonly lingerMs: number;
  maxBytes(): number;
  /** Never rejects. */
  deliver(batch: Batch): Promise<void>;
}

/** Fills one request while at most one other is under way, so its operations reach the server in order. */
export class Lane {
  readonly #options: LaneOptions;
  #waiting = new Batch();
  /** The batch last delivered, whose memory is used again. */
  #spare: Batch | undefined;
  /** Runs while the waiting operations may still wait for more. */
  #linger: NodeJS.Timeout | undefined;
  #underWay: Promise<void> | undefined;

  constructor(options: LaneOptions) {
    this.#options = options;
  }

  /** False if there is no room for it. There always is after `makeRoom`. */
  add(operation: Operation): boolean {
    if (this.#isFull() || !this.#waiting.add(operation, this.#options.maxBytes())) return false;
    if (this.#waiting.length === 1) this.#linger = setTimeout(() => this.#hurry(), this.#options.lingerMs);
    if (this.#isFull()) this.#hurry();
    return true;
  }

  /** Resolves when nothing is waiting any more. */
  async makeRoom(): Promise<void> {
    this.#hurry();
    while (this.#waiting.length > 0) await this.#underWay;
  }

  async drain(): Promise<void> {
    this.#hurry();
    while (this.#underWay) await this.#underWay;
    // A task that has gone quiet, or has met one huge record, gives its memory back.
    if (this.#waiting.length === 0) [this.#waiting, this.#spare] = [new Batch(), undefined];
  }

  #isFull(): boolean {
    return this.#waiting.length >= this.#options.maxRecords || this.#waiting.recordBytes >= MAX_RECORD_BYTES;
  }

  #hurry(): void {
    clearTimeout(this.#linger);
    this.#linger = undefined;
    if (this.#underWay || this.#waiting.length === 0) return;
    const batch = this.#waiting;
    this.#waiting = this.#spare ?? new Batch();
    this.#underWay = this.#options.deliver(batch).then(() => {
      this.#spare = batch.clear();
      this.#underWay = undefined;
      if (!this.#linger) this.#hurry();
    });
  }
}
