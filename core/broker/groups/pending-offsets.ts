interface Entry<Change> {
  readonly change: Change;
  /** Where its batch starts in the offsets topic. */
  readonly at: number;
}

/** Changes that open transactions have made, by producer and then by the key that they change. */
export class PendingOffsets<Change> {
  readonly #byProducer = new Map<number, Map<string, Entry<Change>>>();

  has(key: string): boolean {
    return [...this.#byProducer.values()].some((entries) => entries.has(key));
  }

  add(producerId: number, key: string, change: Change, at: number): void {
    const entries = this.#byProducer.get(producerId) ?? new Map<string, Entry<Change>>();
    this.#byProducer.set(producerId, entries.set(key, { change, at }));
  }

  /** Compaction keeps a key's last record, so that one must win here too, whichever transaction ends last. */
  supersede(key: string, at: number): void {
    for (const entries of this.#byProducer.values()) {
      if ((entries.get(key)?.at ?? at) < at) entries.delete(key);
    }
  }

  take(producerId: number): Entry<Change>[] {
    const entries = [...(this.#byProducer.get(producerId)?.values() ?? [])];
    this.#byProducer.delete(producerId);
    return entries;
  }
}
