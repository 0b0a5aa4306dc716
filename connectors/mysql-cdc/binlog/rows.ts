import type { Value } from '../../../core/sdk/index.js';
import type { Charsets } from '../../sql/mysql/charsets.js';
import { Cursor, hasBit } from '../../sql/mysql/cursor.js';
import { TYPE } from '../../sql/mysql/type-codes.js';
import { sameName } from '../ddl/definition.js';
import type { Layout } from '../layouts.js';
import { type Cell, RowReader } from '../types/row-reader.js';
import { cellReader } from './cells.js';
import { inflate } from './compression.js';
import type { RowsKind } from './event.js';
import { TABLE_NUMBER_BYTES, type TableMap } from './table-map.js';

/** A reader of the rows that follow a table map, or how the map disagrees with the definition. */
export function rowReaderFor(
  { columns }: TableMap,
  layout: Layout,
  charsets: Charsets,
  isMariadb: boolean,
): RowReader | string {
  const { definition } = layout;
  // MariaDB adds a hidden column for each unique index that it keeps as a hash.
  const hashes = isMariadb
    ? definition.indexes.filter(({ unique, name }) => unique && name !== 'PRIMARY').length
    : 0;
  const extra = columns.slice(definition.columns.length);
  const isHash = ({ type, name = 'DB_ROW_HASH_' }: TableMap['columns'][number]): boolean =>
    type === TYPE.longLong && name.startsWith('DB_ROW_HASH_');
  if (columns.length < definition.columns.length || extra.length > hashes || !extra.every(isHash))
    return `the binlog has ${columns.length} columns, and the definition ${definition.columns.length}`;

  const cells: Cell[] = [];
  for (const [at, logged] of columns.entries()) {
    const [column, intake] = [definition.columns[at], layout.logged[at]];
    if (!column || !intake) {
      cells.push({ at: -1, read: (cursor): Value => cursor.skip(8) });
      continue;
    }
    const read = cellReader(logged, column, intake, charsets.width(column.charset ?? 'binary') ?? 1);
    const isAlike =
      sameName(logged.name ?? column.name, column.name) &&
      (column.nullable || !logged.nullable) &&
      (logged.unsigned === undefined || logged.unsigned === (column.unsigned ?? false));
    if (!read || !isAlike)
      return `column ${at + 1} in the binlog is not "${column.name}" ${column.type} as defined`;
    cells.push({ at, read });
  }
  return new RowReader(layout, cells);
}

/** A cursor at a row event's first row. Undefined where the event leaves columns out. */
export function rowsOf(body: Buffer, kind: RowsKind): Cursor | undefined {
  const cursor = new Cursor(body, TABLE_NUMBER_BYTES + 2);
  if (kind.hasExtraData) cursor.skip(cursor.uint(2) - 2);
  const count = cursor.packed();
  for (let images = kind.change === 'update' ? 2 : 1; images > 0; images--) {
    const present = cursor.skip((count + 7) >> 3);
    for (let at = 0; at < count; at++) if (!hasBit(body, present, at)) return undefined;
  }
  return kind.isCompressed ? new Cursor(inflate(body.subarray(cursor.at))) : cursor;
}
