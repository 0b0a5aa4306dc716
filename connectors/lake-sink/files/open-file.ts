import type { SinkRecord } from '../../../core/sdk/index.js';
import type { Placement } from '../router.js';
import { checkedRows, type Part, rowOf } from './contents.js';
import type { EncodedFile, SealedPart } from './encoded-file.js';
import { OffsetRuns } from './offset-runs.js';
import type { Drawer, Shelf } from './shelf.js';

/** Rough heap sizes of an open file with its entry in a manifest, and of a number in a list that grows. */
const FILE_BYTES = 800;
const NUMBER_BYTES = 12;
/** A file this near to rotate.size.bytes is full: coming nearer would take ever smaller row groups. */
const FULL_ENOUGH = 0.9;
/** How far an estimate of a file's size may reach beyond what has been measured. */
const MAX_GROWTH = 8;

export interface SealedFile {
  readonly topic: string;
  readonly folder: string;
  readonly offsets: OffsetRuns;
  readonly parts: readonly SealedPart[];
}

/** A data file that is still taking records, with the files of their keys and headers, row for row. */
export class OpenFile {
  /** Empty while the rows wait on a shelf. */
  encoded: readonly EncodedFile[];
  readonly #place: Placement;
  readonly #encode: (part: Part) => EncodedFile;
  readonly #shelved: { readonly shelf: Shelf; readonly drawer: Drawer } | undefined;
  readonly offsets = new OffsetRuns();
  /** The size of the records in their topic, which is cheap to add up, and how much of it is thought to fill the file. */
  #input = 0;
  #inputWhenFull: number | undefined;

  /** With a shelf, the rows wait there until the file is sealed. */
  constructor(place: Placement, encode: (part: Part) => EncodedFile, shelf: Shelf | undefined) {
    this.#place = place;
    this.#encode = encode;
    this.#shelved = shelf && { shelf, drawer: shelf.newDrawer() };
    this.encoded = shelf ? [] : place.shape.parts.map(encode);
  }

  get retainedBytes(): number {
    const own =
      FILE_BYTES + this.offsets.heldBytes + (this.#shelved?.drawer.pieces.length ?? 0) * NUMBER_BYTES;
    return this.encoded.reduce((sum, { encoder }) => sum + encoder.retainedBytes, own);
  }

  /** Throws a BadRecordError, leaving no trace. */
  append(record: SinkRecord): void {
    const only = this.encoded[0];
    if (only && this.encoded.length === 1) only.encoder.append(rowOf(record, only.part));
    else {
      // All are checked first: no encoder can take a row back, and the record is gone when the shelf is read.
      const rows = checkedRows(record, this.#place.shape);
      if (this.#shelved) this.#shelved.shelf.put(this.#shelved.drawer, rows);
      else this.encoded.forEach(({ encoder }, index) => encoder.append(rows[index] ?? null));
    }
    const { offset, value, key } = record.stored;
    this.offsets.add(offset);
    this.#input += 1 + ((value ?? key)?.length ?? 0);
  }

  mayHaveReached(size: number): boolean {
    return this.#input >= (this.#inputWhenFull ?? (this.#shelved ? size : size / MAX_GROWTH));
  }

  /** Encodes what is buffered, since only that tells how well it compresses. */
  async hasReached(size: number): Promise<boolean> {
    const [first] = this.encoded;
    if (!first) return true;
    await first.spill();
    this.#inputWhenFull = this.#input * Math.min(MAX_GROWTH, size / first.digest.bytes);
    return first.digest.bytes >= size * FULL_ENOUGH;
  }

  async seal(): Promise<SealedFile> {
    const { topic, folder, shape } = this.#place;
    if (this.#shelved) {
      this.encoded = shape.parts.map(this.#encode);
      for await (const batch of this.#shelved.shelf.take(this.#shelved.drawer)) {
        for (const [index, file] of this.encoded.entries()) {
          for (const rows of batch) file.encoder.append(rows[index] ?? null);
          await file.spillIfOverBudget();
        }
      }
    }
    const parts: SealedPart[] = [];
    for (const file of this.encoded) parts.push(await file.seal());
    this.encoded = [];
    return { topic, folder, offsets: this.offsets, parts };
  }
}
