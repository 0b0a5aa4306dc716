import { BrokerError } from '../errors.js';

/** Bounds what the members of all groups keep in memory. */
export class MemberMemory {
  readonly #limit: number;
  readonly #claims = new Map<object, number>();
  #used = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** Replaces the holder's claim, or throws and leaves it as it was. */
  claim(holder: object, bytes: number): void {
    const used = this.#used - (this.#claims.get(holder) ?? 0) + bytes;
    if (used > this.#limit) {
      const message = `The members of all groups have reached group.members.max.bytes (${this.#limit}).`;
      throw new BrokerError('GROUP_MAX_SIZE_REACHED', message);
    }
    this.#claims.set(holder, bytes);
    this.#used = used;
  }

  release(holder: object): void {
    this.#used -= this.#claims.get(holder) ?? 0;
    this.#claims.delete(holder);
  }
}
