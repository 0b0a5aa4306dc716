/** What a topic's accepted entries add up to. */
export interface Fold<Entry> {
  apply(entry: Entry): void;
}

/** The kind of entry that a topic holds. */
export interface ClaimRules<Entry, Catalog extends Fold<Entry>> {
  newCatalog(): Catalog;
  isEntry(value: unknown): value is Entry;
  /** An entry replaces the last one of its slot. */
  slotOf(entry: Entry): string;
  /** It only empties its slot. */
  isVacant(entry: Entry): boolean;
}

/** The value of a record in the topic. */
export interface Claim<Entry> {
  /** One more than that of the last claim that its writer saw accepted. */
  readonly sequence: number;
  readonly entry: Entry;
}

/**
 * Decides which claims count. The first in the log to bear a sequence number is accepted, and its rivals, whose
 * writers had not seen it, are void. Every claim has a key of its own, so that compaction never puts a void one in
 * an accepted one's place: a claim leaves the topic only through a tombstone.
 */
export class Ledger<Entry, Catalog extends Fold<Entry>> {
  readonly catalog: Catalog;
  readonly #rules: ClaimRules<Entry, Catalog>;
  readonly #holders = new Map<string, { key: string; bytes: number }>();
  readonly #void = new Set<string>();
  readonly #replaced = new Set<string>();
  /** The newest claim, if it is vacant. It carries the sequence number, so it stays until there is a newer one. */
  #vacant: string | undefined;
  #sequence = 0;
  #bytes = 0;

  constructor(rules: ClaimRules<Entry, Catalog>) {
    this.#rules = rules;
    this.catalog = rules.newCatalog();
  }

  get sequence(): number {
    return this.#sequence;
  }

  /** The size of the claims in force. */
  get bytes(): number {
    return this.#bytes;
  }

  judge(key: string, { sequence, entry }: Claim<Entry>, bytes: number): boolean {
    const slot = this.#rules.slotOf(entry);
    const earlier = this.#holders.get(slot);
    if (sequence <= this.#sequence) {
      if (key !== earlier?.key && key !== this.#vacant) this.#void.add(key);
      return false;
    }
    this.#sequence = sequence;
    this.catalog.apply(entry);
    for (const gone of [earlier?.key, this.#vacant]) if (gone !== undefined) this.#replaced.add(gone);
    this.#bytes -= earlier?.bytes ?? 0;
    this.#holders.delete(slot);
    this.#vacant = this.#rules.isVacant(entry) ? key : undefined;
    if (this.#vacant === undefined) {
      this.#holders.set(slot, { key, bytes });
      this.#bytes += bytes;
    }
    return true;
  }

  forget(key: string): void {
    this.#void.delete(key);
    this.#replaced.delete(key);
  }

  /**
   * Keys that need a tombstone, in an order that may be cut anywhere: a void claim goes before the one that beat
   * it, and a replaced claim before its replacement, or a later reader would bring either to life.
   */
  garbage(): string[] {
    return [...this.#void, ...this.#replaced];
  }
}
