import { PlainValues } from './plain-values.js';

const MAX_ENTRIES = 2 ** 15;
const MAX_BYTES = 512 * 1024;
/** A page pays if no more than this share of its bytes is new to the dictionary. */
const MAX_NEW_SHARE = 0.5;
/** Values that collide this often were chosen to, and are cheaper to write as they are. */
const MAX_PROBES = 128;
const NO_SLOTS = new Int32Array(0);

/** The distinct values of one column in one row group, compared as PLAIN bytes so that no string is made. */
export class Dictionary {
  /** The dictionary page. */
  readonly entries: PlainValues;
  count = 0;
  readonly #width: number | undefined;
  readonly #onResize: (change: number) => void;
  /** A hash table of triples: an entry's number plus one, its hash, and where it starts in `entries`. */
  #slots = NO_SLOTS;
  #isClosed = false;

  /** With no `width`, each value follows its length. */
  constructor(width: number | undefined, onResize: (change: number) => void) {
    this.#width = width;
    this.#onResize = onResize;
    this.entries = new PlainValues(onResize);
  }

  /** The entry of each value of a page. Undefined once a page has not paid: the rest of the row group is PLAIN. */
  encode(page: Buffer, values: number): Int32Array | undefined {
    if (this.#isClosed) return undefined;
    const { count, entries } = this;
    const { length } = entries;
    const indexes = this.#lookUp(page, values, Math.min(length + page.length * MAX_NEW_SHARE, MAX_BYTES));
    if (indexes) return indexes;
    this.count = count;
    entries.length = length;
    if (count === 0) entries.release();
    this.#isClosed = true;
    this.#use(NO_SLOTS);
    return undefined;
  }

  /** Lets go of all memory, ready for the next row group. */
  clear(): void {
    this.entries.release();
    this.#use(NO_SLOTS);
    this.count = 0;
    this.#isClosed = false;
  }

  #lookUp(page: Buffer, values: number, maxBytes: number): Int32Array | undefined {
    const { entries } = this;
    const width = this.#width;
    const view = new DataView(page.buffer, page.byteOffset, page.length);
    const indexes = new Int32Array(values);
    for (let index = 0, at = 0; index < values; index++) {
      const size = width ?? 4 + view.getInt32(at, true);
      const hash = hashOf(view, at, size);
      if (this.count * 6 >= this.#slots.length) this.#grow();
      const slots = this.#slots;
      const mask = slots.length / 3 - 1;
      for (let probe = 0; ; probe++) {
        const slot = ((hash + probe) & mask) * 3;
        const found = slots[slot] ?? 0;
        if (found === 0) {
          if (this.count === MAX_ENTRIES || entries.length + size > maxBytes) return undefined;
          indexes[index] = this.count;
          slots[slot] = ++this.count;
          slots[slot + 1] = hash;
          slots[slot + 2] = entries.length;
          entries.copy(page, at, size);
          break;
        }
        if (slots[slot + 1] === hash && entries.holdsAt(slots[slot + 2] ?? 0, page, at, size)) {
          indexes[index] = found - 1;
          break;
        }
        if (probe === MAX_PROBES) return undefined;
      }
      at += size;
    }
    return indexes;
  }

  #grow(): void {
    const old = this.#slots;
    const slots = new Int32Array(Math.max(old.length * 4, 32 * 3));
    const mask = slots.length / 3 - 1;
    for (let from = 0; from < old.length; from += 3) {
      if (old[from] === 0) continue;
      let to = (old[from + 1] ?? 0) & mask;
      while (slots[to * 3] !== 0) to = (to + 1) & mask;
      for (let part = 0; part < 3; part++) slots[to * 3 + part] = old[from + part] ?? 0;
    }
    this.#use(slots);
  }

  #use(slots: Int32Array<ArrayBuffer>): void {
    this.#onResize(slots.byteLength - this.#slots.byteLength);
    this.#slots = slots;
  }
}

function hashOf(view: DataView, start: number, size: number): number {
  const end = start + size;
  let hash = 0;
  let at = start;
  for (; at + 4 <= end; at += 4) hash = mix(hash ^ view.getInt32(at, true));
  for (; at < end; at++) hash = mix(hash ^ view.getUint8(at));
  return mix(hash);
}

function mix(bits: number): number {
  const product = Math.imul(bits, 0x9e3779b1);
  return product ^ (product >>> 15);
}
