import { BadRecordError, type Value } from '../../../core/sdk/index.js';
import type { Row } from '../../cdc/table.js';
import { type Cursor, hasBit } from '../../sql/mysql/cursor.js';
import type { Layout } from '../layouts.js';
import type { CellReader } from './intake.js';

export interface Cell {
  /** The column's place in the table, or -1 for a value that belongs to none. */
  readonly at: number;
  readonly read: CellReader;
}

/** Reads rows that are a bitmap of nulls and then the other values, as in both the binlog and a query's result. */
export class RowReader {
  /** Why the row just read cannot be carried. It has null for each such value. */
  fault: BadRecordError | undefined;
  readonly #cells: readonly Cell[];
  readonly #firstBit: number;
  readonly #blank: readonly Value[];

  /** `blank` has the value of each column that no cell reads. */
  constructor(
    readonly layout: Layout,
    cells: readonly Cell[],
    firstBit = 0,
    blank: readonly Value[] = layout.definition.columns.map(() => null),
  ) {
    this.#cells = cells;
    this.#firstBit = firstBit;
    this.#blank = blank;
  }

  read(cursor: Cursor): Row {
    const row = this.#blank.slice();
    const nulls = cursor.skip((this.#cells.length + this.#firstBit + 7) >> 3);
    let bit = this.#firstBit;
    this.fault = undefined;
    for (const { at, read } of this.#cells) {
      if (hasBit(cursor.bytes, nulls, bit++)) continue;
      try {
        const value = read(cursor);
        if (at >= 0) row[at] = value;
      } catch (cause) {
        if (!(cause instanceof BadRecordError)) throw cause;
        const { shape, definition } = this.layout;
        this.fault ??= new BadRecordError(
          `A value of ${shape.fullName}.${definition.columns[at]?.name} ${cause.message}`,
          { cause },
        );
      }
    }
    return row;
  }
}
