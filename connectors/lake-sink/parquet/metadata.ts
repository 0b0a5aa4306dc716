import type { writeMetadata } from 'hyparquet-writer/src/metadata.js';

/** Taken from the writer itself, which pins its own release of the package that declares them. */
type FileMetaData = Parameters<typeof writeMetadata>[1];

export type SchemaElement = FileMetaData['schema'][number];
export type RowGroup = FileMetaData['row_groups'][number];
export type ColumnMetaData = NonNullable<RowGroup['columns'][number]['meta_data']>;
export type ParquetType = ColumnMetaData['type'];
export type CompressionCodec = ColumnMetaData['codec'];

/** A column of values, as against a group of columns. */
export type LeafElement = SchemaElement & { readonly type: ParquetType };
