import type { Struct } from '../../../core/sdk/index.js';
import type { MemoryMeter } from '../../lake-sink/format.js';
import { icebergEncoder, icebergMetrics } from '../../lake-sink/parquet/iceberg.js';
import type { StagedFile } from '../../storage/store.js';
import type { Files } from '../catalog/files.js';
import { avroNameOf } from '../table/avro-schemas.js';
import type { DataFile, ManifestShape } from '../table/manifest.js';
import type { Layout } from './layout.js';

/** An encoder costs kilobytes a column, so a partition with few rows keeps them as they are. */
const ROWS_WORTH_AN_ENCODER = 256;
const BYTES_PER_PARTITION = 400;

/** One partition's next data file. It is written at its final name, where no reader looks before the commit. */
export class PartitionFile {
  readonly #layout: Layout;
  readonly #files: Files;
  readonly #memory: MemoryMeter;
  readonly #first: Struct;
  #waiting: Struct[] = [];
  #waitingBytes = 0;
  #encoder: ReturnType<typeof icebergEncoder> | undefined;
  #retained = 0;
  #target: { readonly location: string; readonly staged: StagedFile } | undefined;
  #rows = 0;
  #written = 0;

  constructor(layout: Layout, files: Files, memory: MemoryMeter, first: Struct) {
    this.#layout = layout;
    this.#files = files;
    this.#memory = memory;
    this.#first = first;
    this.#retain();
  }

  get shape(): ManifestShape {
    return this.#layout.shape;
  }

  get heldBytes(): number {
    return this.#retained + this.#waitingBytes + (this.#encoder?.bufferedBytes ?? 0);
  }

  /** Whether ending a row group would free most of what it holds. */
  get isWorthSpilling(): boolean {
    return (this.#encoder?.bufferedBytes ?? 0) > 4 * this.#retained;
  }

  get hasFullRowGroup(): boolean {
    const { rowGroupBytes, fileBytes } = this.#layout.properties;
    return (this.#encoder?.bufferedBytes ?? 0) >= Math.min(rowGroupBytes, fileBytes);
  }

  get isFull(): boolean {
    return this.#written >= this.#layout.properties.fileBytes;
  }

  /** `bytes` is an estimate of the row's size on the heap. */
  append(row: Struct, bytes: number): void {
    this.#rows++;
    if (this.#encoder) return this.#encoder.append(row);
    this.#waiting.push(row);
    this.#waitingBytes += bytes;
    this.#memory.bytes += bytes;
    if (this.#rows >= ROWS_WORTH_AN_ENCODER) this.#encode();
  }

  async spill(): Promise<void> {
    const { staged } = await this.#open();
    await staged.append(this.#counted(this.#encode().drain()));
    this.#retain();
  }

  async seal(): Promise<DataFile> {
    const encoder = this.#encode();
    const { location, staged } = await this.#open();
    await staged.seal(this.#counted(encoder.finish()));
    this.#memory.bytes -= this.#retained;

    const { partitioning } = this.#layout.shape;
    const values = partitioning.valuesOf(this.#first);
    const { columns, splitOffsets } = icebergMetrics(encoder);
    const byColumn = <T>(of: (column: (typeof columns)[number]) => T | undefined, ...unless: string[]) =>
      columns.flatMap((column) => {
        const value = unless.includes(this.#layout.metricsModes.get(column.fieldId) ?? '')
          ? undefined
          : of(column);
        return value === undefined ? [] : [{ key: column.fieldId, value }];
      });
    return {
      content: 0,
      file_path: location,
      file_format: 'PARQUET',
      partition: Object.fromEntries(
        partitioning.fields.map(({ field }, at) => [avroNameOf(field), values[at] ?? null]),
      ),
      record_count: this.#rows,
      file_size_in_bytes: this.#written,
      column_sizes: byColumn(({ bytes }) => bytes, 'none'),
      value_counts: byColumn((column) => column.values, 'none'),
      null_value_counts: byColumn(({ nulls }) => nulls, 'none'),
      nan_value_counts: byColumn(({ nans }) => nans, 'none'),
      lower_bounds: byColumn(({ lower }) => lower && Buffer.from(lower), 'none', 'counts'),
      upper_bounds: byColumn(({ upper }) => upper && Buffer.from(upper), 'none', 'counts'),
      split_offsets: [...splitOffsets],
    };
  }

  /** Removes what was written of a file that will not be sealed. */
  discard(): Promise<void> {
    return this.#files.discard(this.#target ? [this.#target.location] : []);
  }

  #encode(): ReturnType<typeof icebergEncoder> {
    if (this.#encoder) return this.#encoder;
    const { rowSchema, properties } = this.#layout;
    const encoder = (this.#encoder = icebergEncoder(rowSchema, properties, this.#memory));
    for (const row of this.#waiting) encoder.append(row);
    this.#memory.bytes -= this.#waitingBytes;
    [this.#waiting, this.#waitingBytes] = [[], 0];
    this.#retain();
    return encoder;
  }

  #retain(): void {
    const retained = BYTES_PER_PARTITION + (this.#encoder?.retainedBytes ?? 0);
    this.#memory.bytes += retained - this.#retained;
    this.#retained = retained;
  }

  async #open(): Promise<{ location: string; staged: StagedFile }> {
    if (this.#target) return this.#target;
    const location = this.#layout.locationFor(this.#first);
    const { store, path } = await this.#files.at(location);
    return (this.#target = { location, staged: store.stage(path) });
  }

  #counted(pieces: Uint8Array[]): Uint8Array[] {
    for (const piece of pieces) this.#written += piece.length;
    return pieces;
  }
}
