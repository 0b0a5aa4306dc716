import type { Schema, Value } from '../../../../core/sdk/index.js';
import type { FileEncoder, Format, MemoryMeter } from '../../format.js';
import type { FormatSettings } from '../../formats/config.js';
import { CODECS } from '../codecs.js';
import { liteColumns } from './columns.js';
import {
  lite,
  writeRowGroup,
  type EnvelopeWriter,
  type LiteCompression,
  type LiteSchema,
  type RowBuffer,
} from './library.js';

/** The library's default. It holds a row group as objects, and its encoding of levels is quadratic in them. */
const ROW_GROUP_ROWS = 4096;
/** Roughly what the footer needs of one column in one row group. */
const CHUNK_BYTES = 1000;

/** Parquet as parquetjs-lite writes it, for programs that read with that library. */
export function liteFormat(settings: FormatSettings): Format {
  const { name, extension } = CODECS[settings['parquet.codec']];
  const compression = name === 'SNAPPY' || name === 'GZIP' ? name : 'UNCOMPRESSED';
  return {
    extension: '.parquet',
    codecExtension: extension,
    needsSchema: true,
    open: (schema, memory) => new LiteEncoder(schema, compression, settings['parquet.block.size'], memory),
  };
}

class LiteEncoder implements FileEncoder {
  bufferedBytes = 0;
  readonly #schema: LiteSchema;
  readonly #convert: ReturnType<typeof liteColumns>['convert'];
  readonly #envelope: EnvelopeWriter;
  readonly #rowGroupBytes: number;
  readonly #memory: MemoryMeter;
  readonly #ready: Uint8Array[] = [];
  #rows: RowBuffer = {};
  #rowBytes = 0;

  constructor(schema: Schema, compression: LiteCompression, rowGroupBytes: number, memory: MemoryMeter) {
    const { fields, convert } = liteColumns(schema, compression);
    this.#schema = new lite.ParquetSchema(fields);
    this.#convert = convert;
    this.#rowGroupBytes = rowGroupBytes;
    this.#memory = memory;
    const write = (bytes: Buffer): void => void this.#ready.push(bytes);
    this.#envelope = new lite.ParquetEnvelopeWriter(this.#schema, write, () => undefined, 0, {
      pageIndex: false,
    });
    this.#envelope.writeHeader();
  }

  get retainedBytes(): number {
    return this.#schema.fieldList.length * (this.#envelope.rowGroups.length + 1) * CHUNK_BYTES;
  }

  append(value: Value): void {
    const size = { bytes: 0 };
    lite.ParquetShredder.shredRecord(this.#schema, this.#convert(value, size), this.#rows);
    this.#rowBytes += size.bytes;
    this.#hold(size.bytes);
    if (this.#rows.rowCount === ROW_GROUP_ROWS || this.#rowBytes >= this.#rowGroupBytes) this.#endRowGroup();
  }

  check(value: Value): void {
    this.#convert(value, { bytes: 0 });
  }

  drain(): Uint8Array[] {
    if (this.#rows.rowCount) this.#endRowGroup();
    this.#hold(-this.bufferedBytes);
    return this.#ready.splice(0);
  }

  finish(): Uint8Array[] {
    const pieces = this.drain();
    this.#envelope.writeFooter();
    return [...pieces, ...this.#ready.splice(0)];
  }

  #endRowGroup(): void {
    writeRowGroup(this.#schema, this.#rows, this.#envelope);
    this.#hold((this.#ready.at(-1)?.length ?? 0) - this.#rowBytes);
    this.#rows = {};
    this.#rowBytes = 0;
  }

  #hold(change: number): void {
    this.bufferedBytes += change;
    this.#memory.bytes += change;
  }
}
