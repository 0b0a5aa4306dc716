import { ByteWriter } from 'hyparquet-writer';
import { writeMetadata } from 'hyparquet-writer/src/metadata.js';
import type { Schema, Value } from '../../../core/sdk/index.js';
import type { FileEncoder, MemoryMeter } from '../format.js';
import type { Codec, Column } from './column.js';
import { shredRows } from './shred.js';
import type { RowGroup, SchemaElement } from './metadata.js';

const MAGIC = Buffer.from('PAR1');

/** Rough heap sizes of a column's writer, and of what the footer needs of one column in one row group. */
const COLUMN_BYTES = 2000;
const CHUNK_BYTES = 600;

/**
 * One Parquet file; each `drain` ends a row group. hyparquet-writer encodes levels, page headers and the footer.
 * Values skip its column writer, which takes a whole row group of boxed values: they go straight into pages.
 */
export class ParquetEncoder implements FileEncoder {
  readonly #elements: SchemaElement[];
  readonly #columns: readonly Column[];
  readonly #write: (value: Value) => void;
  readonly #rowGroups: RowGroup[] = [];
  #rows = 0;
  #position = 0;

  constructor(schema: Schema, codec: Codec, memory: MemoryMeter) {
    const { elements, columns, write } = shredRows(schema, codec, memory);
    this.#elements = elements;
    this.#columns = columns;
    this.#write = write;
  }

  get bufferedBytes(): number {
    return this.#columns.reduce((sum, column) => sum + column.heldBytes, 0);
  }

  get retainedBytes(): number {
    return this.#columns.length * (COLUMN_BYTES + this.#rowGroups.length * CHUNK_BYTES);
  }

  append(value: Value): void {
    try {
      this.#write(value);
    } catch (error) {
      for (const column of this.#columns) column.undoRow();
      throw error;
    }
    for (const column of this.#columns) column.endRow();
    this.#rows++;
  }

  drain(): Uint8Array[] {
    const pieces: Uint8Array[] = [];
    if (this.#position === 0) {
      pieces.push(MAGIC);
      this.#position = MAGIC.length;
    }
    const start = this.#position;
    let uncompressed = 0n;
    const columns = this.#columns.map((column) => {
      const chunk = column.takeChunk(this.#position, pieces);
      this.#position += Number(chunk.total_compressed_size);
      uncompressed += chunk.total_uncompressed_size;
      return { file_offset: 0n, meta_data: chunk };
    });
    if (this.#rows > 0) {
      this.#rowGroups.push({
        columns,
        num_rows: BigInt(this.#rows),
        file_offset: BigInt(start),
        total_byte_size: uncompressed,
        total_compressed_size: BigInt(this.#position - start),
      });
    }
    this.#rows = 0;
    return pieces;
  }

  finish(): Uint8Array[] {
    const pieces = this.drain();
    const footer = new ByteWriter();
    writeMetadata(footer, {
      version: 1,
      created_by: 'headrace version 1 (build hyparquet-writer)',
      schema: this.#elements,
      num_rows: this.#rowGroups.reduce((sum, group) => sum + group.num_rows, 0n),
      row_groups: this.#rowGroups,
      metadata_length: 0,
    });
    return [...pieces, footer.getBytes(), MAGIC];
  }
}
