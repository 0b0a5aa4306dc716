import type { TableId } from '../../cdc/table.js';
import { Cursor, hasBit } from '../../sql/mysql/cursor.js';
import { TYPE } from '../../sql/mysql/type-codes.js';

export interface LoggedColumn {
  readonly type: number;
  /** Bytes, bits, digits or the places of a second, as the type has it. */
  readonly size: number;
  readonly scale: number;
  readonly nullable: boolean;
  /** Where the server's binlog_row_metadata gives them. */
  name?: string;
  unsigned?: boolean;
}

/** What the binlog says of a table before each statement's rows. */
export interface TableMap {
  readonly id: TableId;
  readonly columns: readonly LoggedColumn[];
}

export const TABLE_NUMBER_BYTES = 6;
const METADATA = { signedness: 1, names: 4 };
const ONE_BYTE: readonly number[] = [
  TYPE.float,
  TYPE.double,
  TYPE.blob,
  TYPE.compressedBlob,
  TYPE.geometry,
  TYPE.json,
  TYPE.vector,
  TYPE.timestamp2,
  TYPE.datetime2,
  TYPE.time2,
];
const NUMERIC: readonly number[] = [
  TYPE.tiny,
  TYPE.short,
  TYPE.int24,
  TYPE.long,
  TYPE.longLong,
  TYPE.float,
  TYPE.double,
  TYPE.decimal,
];

function readName(cursor: Cursor): TableId {
  const [namespace = '', name = ''] = [0, 1].map(() => cursor.text(cursor.byte() + 1).slice(0, -1));
  return { namespace, name };
}

export function mappedTable(body: Buffer): TableId {
  return readName(new Cursor(body, TABLE_NUMBER_BYTES + 2));
}

export function readTableMap(body: Buffer): TableMap {
  const cursor = new Cursor(body, TABLE_NUMBER_BYTES + 2);
  const id = readName(cursor);
  const types = [...cursor.slice(cursor.packed())];
  const details = new Cursor(cursor.slice(cursor.packed()));
  const nulls = cursor.skip((types.length + 7) >> 3);
  const columns = types.map((type, at): LoggedColumn => ({
    ...readDetails(type, details),
    nullable: hasBit(body, nulls, at),
  }));
  while (!cursor.isDone) {
    const kind = cursor.byte();
    const value = new Cursor(cursor.slice(cursor.packed()));
    if (kind === METADATA.names) for (const column of columns) column.name = value.text(value.packed());
    // Servers disagree on whether YEAR has a place among the signs.
    if (kind !== METADATA.signedness || types.includes(TYPE.year)) continue;
    for (const [at, column] of columns.filter(({ type }) => NUMERIC.includes(type)).entries())
      column.unsigned = hasBit(value.bytes, 0, at ^ 7);
  }
  return { id, columns };
}

function readDetails(type: number, cursor: Cursor): Omit<LoggedColumn, 'nullable'> {
  switch (type) {
    case TYPE.varchar:
    case TYPE.compressedVarchar:
      return { type, size: cursor.uint(2), scale: 0 };
    case TYPE.bit:
      return { type, size: cursor.byte() + cursor.byte() * 8, scale: 0 };
    case TYPE.decimal:
      return { type, size: cursor.byte(), scale: cursor.byte() };
    case TYPE.string: {
      // The first byte is the real type, with the length's two high bits folded in.
      const real = cursor.byte();
      return { type: real | 0x30, size: cursor.byte() | ((~real & 0x30) << 4), scale: 0 };
    }
    default:
      return { type, size: ONE_BYTE.includes(type) ? cursor.byte() : 0, scale: 0 };
  }
}
