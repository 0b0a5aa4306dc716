/** A column as the server understands it: synonyms are resolved, so `bool` is `tinyint` of length 1. */
export interface ColumnDefinition {
  readonly name: string;
  /** As information_schema's DATA_TYPE. */
  readonly type: string;
  /** Characters, bytes, bits, digits, or the places of a second, as the type has it. */
  readonly length?: number;
  readonly scale?: number;
  readonly unsigned?: boolean;
  readonly zerofill?: boolean;
  readonly charset?: string;
  /** Of an ENUM or SET. */
  readonly labels?: readonly string[];
  readonly nullable: boolean;
  readonly default?: ColumnDefault;
  readonly autoIncrement?: boolean;
  readonly comment?: string;
}

/** An expression other than the present time is no default to a reader of events, and is not kept. */
export interface ColumnDefault {
  readonly form: 'text' | 'number' | 'hex' | 'bits' | 'now';
  readonly text: string;
}

export interface IndexDefinition {
  readonly name: string;
  /** An expression is the empty name. */
  readonly columns: readonly string[];
  readonly unique: boolean;
}

/** Plain data, since it is stored as JSON. */
export interface TableDefinition {
  readonly charset: string;
  readonly columns: readonly ColumnDefinition[];
  readonly indexes: readonly IndexDefinition[];
  readonly comment?: string;
  /** MariaDB's tables that are not ordinary ones. */
  readonly special?: 'versioned' | 'sequence';
}

export const PRIMARY = 'PRIMARY';
export const INTEGER_BYTES: ReadonlyMap<string, number> = new Map(
  Object.entries({ tinyint: 1, smallint: 2, mediumint: 3, int: 4, bigint: 8 }),
);
/** In order of the bytes that a value's length takes. */
export const TEXT_TYPES = ['tinytext', 'text', 'mediumtext', 'longtext'];
export const BLOB_TYPES = ['tinyblob', 'blob', 'mediumblob', 'longblob'];
export const GEOMETRY_TYPES = [
  'geometry',
  'point',
  'linestring',
  'polygon',
  'multipoint',
  'multilinestring',
  'multipolygon',
  'geomcollection',
];

/** Columns and indexes have names in which letter case does not count. */
export function sameName(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}

/** The indexes that tell each row from every other, the primary key first. */
export function rowKeys({ indexes, columns }: TableDefinition): IndexDefinition[] {
  const isRequired = (name: string): boolean =>
    columns.some((column) => column.name === name && !column.nullable);
  const keys = indexes.filter((index) => index.unique && index.columns.every(isRequired));
  return keys.sort((a, b) => Number(b.name === PRIMARY) - Number(a.name === PRIMARY));
}

export function keyColumns(table: TableDefinition): readonly string[] {
  return rowKeys(table)[0]?.columns ?? [];
}

/** Whether rows of one can be read as rows of the other, by the same keys. Defaults, comments and display widths do not count. */
export function sameLayout(one: TableDefinition, other: TableDefinition): boolean {
  const layout = ({ columns }: TableDefinition): string =>
    JSON.stringify(
      columns.map(({ name, type, length, scale, unsigned, charset, labels, nullable }) => [
        [name, type, scale, !unsigned, charset, labels?.length, nullable],
        INTEGER_BYTES.has(type) || type === 'year' ? null : length,
      ]),
    );
  const keys = (table: TableDefinition): string =>
    JSON.stringify([
      keyColumns(table),
      rowKeys(table)
        .map(({ columns }) => columns)
        .sort(),
    ]);
  return layout(one) === layout(other) && keys(one) === keys(other);
}
