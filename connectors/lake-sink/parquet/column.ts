import { ByteWriter } from 'hyparquet-writer';
import { writePageHeader } from 'hyparquet-writer/src/datapage.js';
import { writeRleBitPackedHybrid } from 'hyparquet-writer/src/encoding.js';
import type { MemoryMeter } from '../format.js';
import { IntegerRange } from './integer-range.js';
import { PlainValues } from './plain-values.js';
import type { ColumnMetaData, CompressionCodec, ParquetType } from './metadata.js';

const PAGE_BYTES = 240 * 1024;
const PAGE_SLOTS = 60_000;

export interface Codec {
  readonly name: CompressionCodec;
  compress(page: Uint8Array): Uint8Array;
}

/** Where a column is in the schema, with the highest definition and repetition levels that follow from that. */
export interface Place {
  readonly path: string[];
  readonly definition: number;
  readonly repetition: number;
}

/** One leaf column of a row group: finished pages, compressed, and the page being filled. */
export class Column {
  /** A boolean takes a byte here, and a bit in the page. */
  readonly values: PlainValues;
  heldBytes = 0;
  readonly #definitions: PlainValues;
  readonly #repetitions: PlainValues;
  readonly #type: ParquetType;
  readonly #place: Place;
  readonly #codec: Codec;
  readonly #memory: MemoryMeter;
  #chunk = newChunk();
  #slots = 0;
  #slotsAtRowStart = 0;
  #bytesAtRowStart = 0;

  constructor(type: ParquetType, place: Place, codec: Codec, memory: MemoryMeter) {
    this.#type = type;
    this.#place = place;
    this.#codec = codec;
    this.#memory = memory;
    const hold = (change: number): void => this.#hold(change);
    this.values = new PlainValues(hold);
    this.#definitions = new PlainValues(hold);
    this.#repetitions = new PlainValues(hold);
  }

  /** Adds a slot. It has an entry in `values` only at the highest definition level. */
  slot(repetition: number, definition: number): void {
    if (this.#place.definition > 0) this.#definitions.byte(definition);
    if (this.#place.repetition > 0) this.#repetitions.byte(repetition);
    this.#slots++;
  }

  endRow(): void {
    if (this.values.length >= PAGE_BYTES || this.#slots >= PAGE_SLOTS) this.#endPage();
    this.#slotsAtRowStart = this.#slots;
    this.#bytesAtRowStart = this.values.length;
  }

  undoRow(): void {
    this.#cutBack(this.#slotsAtRowStart, this.#bytesAtRowStart);
  }

  /** Moves the row group's pages to `pieces`, to be written at `position`, and lets go of all memory. */
  takeChunk(position: number, pieces: Uint8Array[]): ColumnMetaData {
    if (this.#slots > 0) this.#endPage();
    const { pages, slots, nulls, compressed, uncompressed, range } = this.#chunk;
    pieces.push(...pages);
    this.#chunk = newChunk();
    for (const buffer of [this.values, this.#definitions, this.#repetitions]) buffer.release();
    this.#hold(-this.heldBytes);
    return {
      type: this.#type,
      encodings: ['PLAIN', 'RLE'],
      path_in_schema: this.#place.path,
      codec: this.#codec.name,
      num_values: BigInt(slots),
      total_compressed_size: BigInt(compressed),
      total_uncompressed_size: BigInt(uncompressed),
      data_page_offset: BigInt(position),
      statistics: { null_count: BigInt(nulls), min_value: range.min, max_value: range.max },
    };
  }

  #endPage(): void {
    const { definition, repetition } = this.#place;
    const values = this.values.written;
    const definitions = this.#definitions.written;
    const body = Buffer.concat([
      ...encodeLevels(this.#repetitions.written, repetition),
      ...encodeLevels(definitions, definition),
      this.#type === 'BOOLEAN' ? packBits(values) : values,
    ]);
    const compressed = this.#codec.compress(body);
    const header = new ByteWriter(64);
    writePageHeader(header, {
      type: 'DATA_PAGE',
      uncompressed_page_size: body.length,
      compressed_page_size: compressed.length,
      data_page_header: {
        num_values: this.#slots,
        encoding: 'PLAIN',
        definition_level_encoding: 'RLE',
        repetition_level_encoding: 'RLE',
      },
    });
    // Copied, because a compressor's result may be a view of a far larger allocation than the meter would see.
    const page = Buffer.concat([header.getBytes(), compressed]);

    const chunk = this.#chunk;
    chunk.pages.push(page);
    chunk.slots += this.#slots;
    chunk.compressed += page.length;
    chunk.uncompressed += header.offset + body.length;
    for (let i = 0; i < definitions.length; i++) if (definitions[i] !== definition) chunk.nulls++;
    chunk.range.include(values, this.#type);
    this.#hold(page.length);
    this.#cutBack(0, 0);
  }

  #cutBack(slots: number, bytes: number): void {
    this.#slots = this.#slotsAtRowStart = slots;
    this.values.length = this.#bytesAtRowStart = bytes;
    if (this.#place.definition > 0) this.#definitions.length = slots;
    if (this.#place.repetition > 0) this.#repetitions.length = slots;
  }

  #hold(change: number): void {
    this.heldBytes += change;
    this.#memory.bytes += change;
  }
}

function newChunk() {
  const pages: Uint8Array[] = [];
  return { pages, slots: 0, nulls: 0, compressed: 0, uncompressed: 0, range: new IntegerRange() };
}

function encodeLevels(levels: Uint8Array, highest: number): Uint8Array[] {
  if (highest === 0) return [];
  const writer = new ByteWriter();
  writer.appendUint32(0);
  const size = writeRleBitPackedHybrid(writer, levels, 32 - Math.clz32(highest));
  writer.view.setUint32(0, size, true);
  return [writer.getBytes()];
}

function packBits(flags: Uint8Array): Uint8Array {
  const bits = new Uint8Array((flags.length + 7) >> 3);
  for (let i = 0; i < flags.length; i++) bits[i >> 3] = (bits[i >> 3] ?? 0) | ((flags[i] ?? 0) << (i & 7));
  return bits;
}
