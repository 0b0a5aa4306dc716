import type { Operation } from './operation.js';

/** Waiting records keep their fetches in memory, however little of each is left after filtering. */
const MAX_PINNED_BYTES = 10 * 1024 * 1024;

export interface LaneOptions {
  readonly maxRecords: number;
  readonly lingerMs: number;
  maxBytes(): number;
  /** Never rejects. */
  deliver(operations: readonly Operation[]): Promise<void>;
}

/** Fills one request while at most one other is under way, so its operations reach the server in order. */
export class Lane {
  readonly #options: LaneOptions;
  #waiting: Operation[] = [];
  #bytes = 0;
  #pinnedBytes = 0;
  #lastFetch: ArrayBufferLike | undefined;
  /** Runs while the waiting operations may still wait for more. */
  #linger: NodeJS.Timeout | undefined;
  #underWay: Promise<void> | undefined;

  constructor(options: LaneOptions) {
    this.#options = options;
  }

  hasRoom(bytes: number): boolean {
    return this.#waiting.length === 0 || (!this.#isFull() && this.#bytes + bytes <= this.#options.maxBytes());
  }

  add(operation: Operation, bytes: number): void {
    const fetch = (operation.stored.value ?? operation.stored.key)?.buffer;
    if (this.#waiting.length === 0) this.#linger = setTimeout(() => this.#hurry(), this.#options.lingerMs);
    else if (fetch !== this.#lastFetch) this.#pinnedBytes += fetch?.byteLength ?? 0;
    this.#lastFetch = fetch;
    this.#waiting.push(operation);
    this.#bytes += bytes;
    if (this.#isFull()) this.#hurry();
  }

  /** Resolves when nothing is waiting any more. */
  async makeRoom(): Promise<void> {
    this.#hurry();
    while (this.#waiting.length > 0) await this.#underWay;
  }

  async drain(): Promise<void> {
    this.#hurry();
    while (this.#underWay) await this.#underWay;
  }

  #isFull(): boolean {
    return this.#waiting.length >= this.#options.maxRecords || this.#pinnedBytes >= MAX_PINNED_BYTES;
  }

  #hurry(): void {
    clearTimeout(this.#linger);
    this.#linger = undefined;
    if (this.#underWay || this.#waiting.length === 0) return;
    const operations = this.#waiting;
    [this.#waiting, this.#bytes, this.#pinnedBytes, this.#lastFetch] = [[], 0, 0, undefined];
    this.#underWay = this.#options.deliver(operations).then(() => {
      this.#underWay = undefined;
      if (!this.#linger) this.#hurry();
    });
  }
}
