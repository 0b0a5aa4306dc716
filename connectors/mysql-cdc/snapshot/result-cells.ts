import type { Value } from '../../../core/sdk/index.js';
import type { Cursor } from '../../sql/mysql/cursor.js';
import type { ResultColumn } from '../../sql/mysql/result-set.js';
import { TYPE } from '../../sql/mysql/type-codes.js';
import { microsOfDay, packDate } from '../types/calendar.js';
import type { CellReader, Intake } from '../types/intake.js';

const INTEGER_BYTES = new Map<number, number>([
  [TYPE.tiny, 1],
  [TYPE.short, 2],
  [TYPE.year, 2],
  [TYPE.int24, 4],
  [TYPE.long, 4],
  [TYPE.longLong, 8],
]);

/** The form in which a prepared statement returns a type. */
export function formOf({ type }: ResultColumn): Intake['takes'] {
  if (INTEGER_BYTES.has(type)) return 'integer';
  if (type === TYPE.float || type === TYPE.double) return 'float';
  if (type === TYPE.date || type === TYPE.datetime || type === TYPE.timestamp) return 'calendar';
  return type === TYPE.time ? 'time' : type === TYPE.decimal ? 'digits' : 'bytes';
}

/** The intake must take the column's form. */
export function resultCell({ type, unsigned }: ResultColumn, intake: Intake): CellReader {
  switch (intake.takes) {
    case 'integer': {
      const bytes = INTEGER_BYTES.get(type) ?? 0;
      return (cursor) => intake.convert(cursor.integer(bytes, unsigned));
    }
    case 'float':
      return (cursor) =>
        intake.convert(
          type === TYPE.float
            ? cursor.bytes.readFloatLE(cursor.skip(4))
            : cursor.bytes.readDoubleLE(cursor.skip(8)),
        );
    case 'digits':
      return (cursor) => intake.convert(cursor.text(cursor.packed()));
    case 'bytes':
      return (cursor) => intake.convert(cursor.bytes, cursor.skip(cursor.packed()), cursor.at);
    // These two leave out whichever of their last parts are zero.
    case 'calendar':
      return (cursor): Value => {
        const length = cursor.byte();
        const date = length === 0 ? 0 : packDate(cursor.uint(2), cursor.byte(), cursor.byte());
        return intake.convert(date, length > 4 ? clock(cursor, 0, length > 7) : 0);
      };
    case 'time':
      return (cursor): Value => {
        const length = cursor.byte();
        const isNegative = length > 0 && cursor.byte() === 1;
        const micros = length === 0 ? 0 : clock(cursor, cursor.uint(4), length > 8);
        return intake.convert(isNegative ? -micros : micros);
      };
  }
}

function clock(cursor: Cursor, days: number, hasFraction: boolean): number {
  return microsOfDay(
    days * 24 + cursor.byte(),
    cursor.byte(),
    cursor.byte(),
    hasFraction ? cursor.uint(4) : 0,
  );
}
