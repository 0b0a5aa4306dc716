import { ByteWriter } from 'hyparquet-writer';
import { writeMetadata } from 'hyparquet-writer/src/metadata.js';
import type { Schema, Value } from '../../../core/sdk/index.js';
import type { FileEncoder, MemoryMeter } from '../format.js';
import type { Column } from './column.js';
import { shredRows, type ColumnOptions } from './shred.js';
import type { RowGroup, SchemaElement } from './metadata.js';
import { MAX_BOUND_BYTES } from './value-range.js';

const MAGIC = Buffer.from('PAR1');

/** Rough heap sizes of a column's writer, and of what the footer needs of one column in one row group. */
const COLUMN_BYTES = 2000;
const CHUNK_BYTES = 900;

export interface ParquetOptions extends ColumnOptions {
  /** The size of values, before encoding, at which a row group ends. */
  readonly rowGroupBytes: number;
}

/**
 * One Parquet file; each `drain` also ends a row group. hyparquet-writer encodes levels, page headers and the footer.
 * Values skip its column writer, which takes a whole row group of boxed values: they go straight into pages.
 */
export class ParquetEncoder implements FileEncoder {
  readonly columns: readonly Column[];
  readonly rowGroups: RowGroup[] = [];
  readonly #elements: SchemaElement[];
  readonly #write: (value: Value) => void;
  readonly #rowGroupBytes: number;
  readonly #memory: MemoryMeter;
  /** Row groups that have ended and are not yet drained. */
  readonly #ready: Uint8Array[] = [MAGIC];
  #readyBytes = 0;
  #rows = 0;
  #position = MAGIC.length;

  constructor(schema: Schema, options: ParquetOptions, memory: MemoryMeter) {
    const { elements, columns, write } = shredRows(schema, options, memory);
    this.#elements = elements;
    this.columns = columns;
    this.#write = write;
    this.#rowGroupBytes = options.rowGroupBytes;
    this.#memory = memory;
  }

  get bufferedBytes(): number {
    return this.columns.reduce((sum, column) => sum + column.heldBytes, this.#readyBytes);
  }

  get retainedBytes(): number {
    return this.columns.length * (COLUMN_BYTES + this.rowGroups.length * CHUNK_BYTES);
  }

  append(value: Value): void {
    try {
      this.#write(value);
    } catch (error) {
      this.#undoRow();
      throw error;
    }
    let bytes = 0;
    for (const column of this.columns) bytes += column.endRow();
    this.#rows++;
    if (bytes >= this.#rowGroupBytes) this.#endRowGroup();
  }

  check(value: Value): void {
    try {
      this.#write(value);
    } finally {
      this.#undoRow();
    }
  }

  drain(): Uint8Array[] {
    this.#endRowGroup();
    this.#memory.bytes -= this.#readyBytes;
    this.#readyBytes = 0;
    return this.#ready.splice(0);
  }

  finish(): Uint8Array[] {
    const pieces = this.drain();
    const footer = new ByteWriter();
    writeMetadata(
      footer,
      {
        version: 1,
        created_by: 'headrace version 1 (build hyparquet-writer)',
        schema: this.#elements,
        num_rows: this.rowGroups.reduce((sum, group) => sum + group.num_rows, 0n),
        row_groups: this.rowGroups,
        metadata_length: 0,
      },
      MAX_BOUND_BYTES,
    );
    return [...pieces, footer.getBytes(), MAGIC];
  }

  #undoRow(): void {
    for (const column of this.columns) column.undoRow();
  }

  #endRowGroup(): void {
    const start = this.#position;
    let uncompressed = 0n;
    const columns = this.columns.map((column) => {
      const chunk = column.takeChunk(this.#position, this.#ready);
      this.#position += Number(chunk.total_compressed_size);
      uncompressed += chunk.total_uncompressed_size;
      return { file_offset: 0n, meta_data: chunk };
    });
    if (this.#rows === 0) return;
    const size = this.#position - start;
    this.rowGroups.push({
      columns,
      num_rows: BigInt(this.#rows),
      file_offset: BigInt(start),
      total_byte_size: uncompressed,
      total_compressed_size: BigInt(size),
    });
    this.#readyBytes += size;
    this.#memory.bytes += size;
    this.#rows = 0;
  }
}
