interface Entry<Change> {
  readonly change: Change;
  /** Where its batch starts in the offsets topic. */
  readonly at: number;
}

/** Changes that open transactions have made, by producer and then by the key that they change. */
export class PendingOffsets<Change> {
  readonly #byProducer = new Map<number, Map<string, Entry<Change>>>();
  readonly #sizeOf: (change: Change) => number;
  #bytes = 0;

  constructor(sizeOf: (change: Change) => number) {
    this.#sizeOf = sizeOf;
  }

  get bytes(): number {
    return this.#bytes;
  }

  has(key: string): boolean {
    return [...this.#byProducer.values()].some((entries) => entries.has(key));
  }

  add(producerId: number, key: string, change: Change, at: number): void {
    const entries = this.#byProducer.get(producerId) ?? new Map<string, Entry<Change>>();
    this.#drop(entries, key);
    this.#bytes += this.#sizeOf(change);
    this.#byProducer.set(producerId, entries.set(key, { change, at }));
  }

  /** Compaction keeps a key's last record, so that one must win here too, whichever transaction ends last. */
  supersede(key: string, at: number): void {
    for (const entries of this.#byProducer.values()) {
      if ((entries.get(key)?.at ?? at) < at) this.#drop(entries, key);
    }
  }

  take(producerId: number): Entry<Change>[] {
    const entries = [...(this.#byProducer.get(producerId)?.values() ?? [])];
    this.#byProducer.delete(producerId);
    for (const { change } of entries) this.#bytes -= this.#sizeOf(change);
    return entries;
  }

  #drop(entries: Map<string, Entry<Change>>, key: string): void {
    const entry = entries.get(key);
    if (entry) this.#bytes -= this.#sizeOf(entry.change);
    entries.delete(key);
  }
}
