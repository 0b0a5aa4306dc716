import type { MemoryMeter } from '../format.js';
import type { Codec } from './codecs.js';
import { Dictionary } from './dictionary.js';
import type { ColumnMetaData, LeafElement, ParquetType } from './metadata.js';
import { buildPage, encodeIndexes, encodeLevels, packBits, type Page } from './pages.js';
import { PlainValues } from './plain-values.js';
import { statisticsOf } from './statistics.js';
import { ValueRange } from './value-range.js';

const PAGE_BYTES = 240 * 1024;
const PAGE_SLOTS = 60_000;
/** With fewer values, a dictionary saves less than its page header takes. */
const MIN_DICTIONARY_VALUES = 16;
const WIDTHS: Partial<Record<ParquetType, number>> = { INT32: 4, FLOAT: 4, INT64: 8, DOUBLE: 8 };

export interface PageOptions {
  readonly codec: Codec;
  readonly dictionaries: boolean;
}

/** Where a column is in the schema, with the highest definition and repetition levels that follow from that. */
export interface Place {
  readonly path: string[];
  readonly definition: number;
  readonly repetition: number;
}

/** One leaf column of a row group: finished pages, compressed, and the page being filled. */
export class Column {
  readonly element: LeafElement;
  readonly place: Place;
  /** A boolean takes a byte here, and a bit in the page. */
  readonly values: PlainValues;
  /** Over the row groups that have been taken. */
  readonly totals = { slots: 0, nulls: 0, bytes: 0, range: new ValueRange() };
  heldBytes = 0;
  readonly #definitions: PlainValues;
  readonly #repetitions: PlainValues;
  readonly #dictionary: Dictionary | undefined;
  readonly #codec: Codec;
  readonly #memory: MemoryMeter;
  #chunk = newChunk();
  #slots = 0;
  #slotsAtRowStart = 0;
  #bytesAtRowStart = 0;

  constructor(element: LeafElement, place: Place, options: PageOptions, memory: MemoryMeter) {
    this.element = element;
    this.place = place;
    this.#codec = options.codec;
    this.#memory = memory;
    const hold = (change: number): void => this.#hold(change);
    this.values = new PlainValues(hold);
    this.#definitions = new PlainValues(hold);
    this.#repetitions = new PlainValues(hold);
    if (options.dictionaries && element.type !== 'BOOLEAN')
      this.#dictionary = new Dictionary(element.type_length ?? WIDTHS[element.type], hold);
  }

  /** Adds a slot. It has an entry in `values` only at the highest definition level. */
  slot(repetition: number, definition: number): void {
    if (this.place.definition > 0) this.#definitions.byte(definition);
    if (this.place.repetition > 0) this.#repetitions.byte(repetition);
    this.#slots++;
  }

  /** Returns the size of the row group's values so far, before any encoding, and a byte for each slot. */
  endRow(): number {
    if (this.values.length >= PAGE_BYTES || this.#slots >= PAGE_SLOTS) this.#endPage();
    this.#slotsAtRowStart = this.#slots;
    this.#bytesAtRowStart = this.values.length;
    return this.#chunk.plainBytes + this.values.length + this.#slots;
  }

  undoRow(): void {
    this.#cutBack(this.#slotsAtRowStart, this.#bytesAtRowStart);
  }

  /** Moves the row group's pages to `pieces`, to be written at `position`, and lets go of all memory. */
  takeChunk(position: number, pieces: Uint8Array[]): ColumnMetaData {
    if (this.#slots > 0) this.#endPage();
    const dictionary = this.#dictionaryPage();
    const { pages, slots, nulls, range } = this.#chunk;
    let [compressed, uncompressed] = [0, 0];
    for (const { bytes, uncompressedSize } of dictionary ? [dictionary, ...pages] : pages) {
      pieces.push(bytes);
      compressed += bytes.length;
      uncompressed += uncompressedSize;
    }
    this.totals.slots += slots;
    this.totals.nulls += nulls;
    this.totals.bytes += compressed;
    this.totals.range.merge(range);

    this.#chunk = newChunk();
    this.#dictionary?.clear();
    for (const buffer of [this.values, this.#definitions, this.#repetitions]) buffer.release();
    this.#hold(-this.heldBytes);
    return {
      type: this.element.type,
      encodings: dictionary ? ['PLAIN', 'RLE', 'PLAIN_DICTIONARY'] : ['PLAIN', 'RLE'],
      path_in_schema: this.place.path,
      codec: this.#codec.name,
      num_values: BigInt(slots),
      total_compressed_size: BigInt(compressed),
      total_uncompressed_size: BigInt(uncompressed),
      dictionary_page_offset: dictionary && BigInt(position),
      data_page_offset: BigInt(position + (dictionary?.bytes.length ?? 0)),
      statistics: statisticsOf(range, nulls, this.element),
    };
  }

  #dictionaryPage(): Page | undefined {
    if (!this.#dictionary?.count) return undefined;
    const { count, entries } = this.#dictionary;
    const header = { num_values: count, encoding: 'PLAIN_DICTIONARY' } as const;
    return buildPage(
      { type: 'DICTIONARY_PAGE', dictionary_page_header: header },
      entries.written,
      this.#codec,
    );
  }

  #endPage(): void {
    const { definition, repetition } = this.place;
    const chunk = this.#chunk;
    const values = this.values.written;
    const definitions = this.#definitions.written;
    let nulls = 0;
    for (let i = 0; i < definitions.length; i++) if (definitions[i] !== definition) nulls++;

    const indexes = this.#indexes(values, this.#slots - nulls);
    const body = Buffer.concat([
      ...encodeLevels(this.#repetitions.written, repetition),
      ...encodeLevels(definitions, definition),
      indexes ?? (this.element.type === 'BOOLEAN' ? packBits(values) : values),
    ]);
    const header = {
      num_values: this.#slots,
      encoding: indexes ? 'PLAIN_DICTIONARY' : 'PLAIN',
      definition_level_encoding: 'RLE',
      repetition_level_encoding: 'RLE',
    } as const;
    const page = buildPage({ type: 'DATA_PAGE', data_page_header: header }, body, this.#codec);

    chunk.pages.push(page);
    chunk.slots += this.#slots;
    chunk.nulls += nulls;
    chunk.plainBytes += values.length + this.#slots;
    chunk.range.include(values, this.element);
    this.#hold(page.bytes.length);
    this.#cutBack(0, 0);
  }

  /** Some readers take no page of indexes after a PLAIN one, so the first PLAIN page ends the dictionary. */
  #indexes(values: Buffer, count: number): Uint8Array | undefined {
    const dictionary = this.#dictionary;
    if (!dictionary) return undefined;
    const isWorthIt =
      dictionary.count > 0 || (this.#chunk.pages.length === 0 && count >= MIN_DICTIONARY_VALUES);
    const indexes = isWorthIt ? dictionary.encode(values, count) : undefined;
    return indexes && encodeIndexes(indexes, dictionary.count);
  }

  #cutBack(slots: number, bytes: number): void {
    this.#slots = this.#slotsAtRowStart = slots;
    this.values.length = this.#bytesAtRowStart = bytes;
    if (this.place.definition > 0) this.#definitions.length = slots;
    if (this.place.repetition > 0) this.#repetitions.length = slots;
  }

  #hold(change: number): void {
    this.heldBytes += change;
    this.#memory.bytes += change;
  }
}

function newChunk() {
  const pages: Page[] = [];
  return { pages, slots: 0, nulls: 0, plainBytes: 0, range: new ValueRange() };
}
