const PAGE = 1 << 15;

/** Offsets of one partition, at a bit each. */
export class OffsetSet {
  readonly #pages = new Map<number, Uint8Array>();

  add(offset: number): void {
    const [number, bit] = [Math.floor(offset / PAGE), offset % PAGE];
    const page = this.#pages.get(number) ?? new Uint8Array(PAGE / 8);
    page[bit >> 3] = (page[bit >> 3] ?? 0) | (1 << (bit & 7));
    this.#pages.set(number, page);
  }

  has(offset: number): boolean {
    const bit = offset % PAGE;
    return ((this.#pages.get(Math.floor(offset / PAGE))?.[bit >> 3] ?? 0) & (1 << (bit & 7))) !== 0;
  }

  /** Ranges that hold them all, in order. Each ends before `to`. */
  *ranges(): Generator<{ from: number; to: number }> {
    for (const [number, page] of [...this.#pages].sort(([a], [b]) => a - b)) {
      const [first, last] = [page.findIndex(Boolean), page.findLastIndex(Boolean)];
      yield { from: number * PAGE + first * 8, to: number * PAGE + (last + 1) * 8 };
    }
  }
}
