import { createRequire } from 'node:module';

export type LiteCompression = 'SNAPPY' | 'GZIP' | 'UNCOMPRESSED';

export interface LiteField {
  readonly type?: string;
  readonly optional?: boolean;
  readonly repeated?: boolean;
  readonly compression?: LiteCompression;
  readonly statistics?: boolean;
  readonly fields?: Readonly<Record<string, LiteField>>;
}

export interface LiteSchema {
  readonly fieldList: readonly unknown[];
}

/** The rows of a row group, split into columns. */
export interface RowBuffer {
  readonly rowCount?: number;
}

/** Each call passes its bytes to the writer's `write` before it returns. */
export interface EnvelopeWriter {
  readonly rowGroups: readonly unknown[];
  writeHeader(): void;
  writeRowGroup(rows: RowBuffer): void;
  writeFooter(): void;
}

/** As much of parquetjs-lite as we use. It comes with no types. */
interface Library {
  readonly ParquetSchema: new (fields: Readonly<Record<string, LiteField>>) => LiteSchema;
  readonly ParquetShredder: { shredRecord(schema: LiteSchema, row: unknown, into: RowBuffer): void };
  readonly ParquetEnvelopeWriter: new (
    schema: LiteSchema,
    write: (bytes: Buffer) => void,
    close: () => void,
    offset: number,
    options: { pageIndex: boolean },
  ) => EnvelopeWriter;
  readonly ParquetWriter: new (
    schema: LiteSchema,
    envelope: object,
    options: object,
  ) => { rowBuffer: RowBuffer; close(): Promise<void> };
}

export const lite = createRequire(import.meta.url)('parquetjs-lite') as Library;

/**
 * The library encodes pages only inside its writer's async methods. `close` does so and hands the row group on
 * before it first waits, so a writer that is closed at once, over an envelope that takes nothing else, is synchronous.
 */
export function writeRowGroup(schema: LiteSchema, rows: RowBuffer, envelope: EnvelopeWriter): void {
  const before = envelope.rowGroups.length;
  const skip = (): void => undefined;
  const onlyRowGroups = {
    useDataPageV2: true,
    writeRowGroup: (encoded: RowBuffer) => envelope.writeRowGroup(encoded),
    ...{ writeHeader: skip, writeIndex: skip, writeFooter: skip, close: skip },
  };
  const writer = new lite.ParquetWriter(schema, onlyRowGroups, {});
  writer.rowBuffer = rows;
  writer.close().catch(skip);
  if (envelope.rowGroups.length === before) throw new Error('parquetjs-lite failed to encode a row group.');
}
