import { DATE_SCHEMA, Decimal } from '../../../core/sdk/index.js';
import {
  bytesReader,
  decimalReader,
  floatReader,
  integerReader,
  isCalendarDate,
  misfit,
  textReader,
  timestampTextReader,
  wallText,
  type Cell,
  type CellReader,
} from '../cell.js';
import type { LossReport, TypeMapping } from '../column.js';
import { epochDays, epochSeconds } from '../postgres/time-text.js';
import { timeReader } from '../postgres/time-types.js';
import type { WallClock } from '../wall-clock.js';
import type { SqliteAddress } from './address.js';

export interface SqliteMapping extends TypeMapping, Pick<SqliteAddress, 'dateUnit'> {
  readonly clock: WallClock;
}

/** In order, since INT is also part of other names. */
const KINDS = [
  ['boolean', /^BOOL/],
  ['timestamp', /^(DATETIME|TIMESTAMP)/],
  ['date', /^DATE$/],
  ['time', /^TIME\b/],
  ['decimal', /^(NUMERIC|DECIMAL|NUMBER)\b/],
  ['integer', /INT(EGER|\d+)?\b(?<!POINT)/],
  ['real', /REAL|FLOA|DOUB/],
  ['blob', /BLOB|BINARY|BYTEA/],
  ['unknown', /^(ANY)?$/],
] as const;

export type Kind = (typeof KINDS)[number][0] | 'text';

const TIME = String.raw`((?:[01]\d|2[0-3]):[0-5]\d)(:[0-5]\d)?(?:\.(\d+))?`;
const TIME_TEXT = new RegExp(`^${TIME}$`);
const MOMENT_TEXT = new RegExp(
  String.raw`^(\d{4}-\d\d-\d\d)(?:[T ]${TIME} ?(Z|[+-](?:0\d|1[0-4]):[0-5]\d)?)?$`,
);
/** The years 0001 to 9999. */
const MILLIS = { least: -62_135_596_800_000n, most: 253_402_300_799_999n };

/** What a declared type means. SQLite itself lets any column hold any value. */
export function kindOf(typeName: string): Kind {
  return KINDS.find(([, pattern]) => pattern.test(typeName.toUpperCase()))?.[0] ?? 'text';
}

export function columnReader(typeName: string, mapping: SqliteMapping, lost: LossReport): CellReader {
  switch (kindOf(typeName)) {
    case 'boolean':
      return { schema: { type: 'boolean' }, read: readBoolean };
    case 'integer':
      return integerReader('int64');
    case 'real':
      return floatReader('float64');
    case 'decimal': {
      const [, precision, scale = 0] = /\(\s*(\d{1,3})\s*(?:,\s*(\d{1,3})\s*)?\)/.exec(typeName) ?? [];
      if (precision) return decimalReader(Number(precision), Number(scale), mapping, lost);
      if (/TEXT/i.test(typeName)) return textReader;
      return mapping.numeric === 'best_fit_eager_double' ? floatReader('float64') : numberTextReader;
    }
    case 'blob':
      return bytesReader;
    case 'date':
      return { schema: DATE_SCHEMA, read: (cell) => readDate(cell, mapping) };
    case 'time':
      return timeOfDayReader(mapping, lost);
    case 'timestamp': {
      const { schema, read } = timestampTextReader(mapping, mapping.clock, lost);
      return { schema, read: (cell) => read(...momentIn(cell, mapping, lost)) };
    }
    case 'text':
    case 'unknown':
      return textReader;
  }
}

function readBoolean(cell: Cell): boolean {
  if (cell === 0n || cell === 1n) return cell === 1n;
  throw misfit(cell, '0 or 1');
}

const numberTextReader: CellReader = {
  schema: { type: 'string' },
  read(cell) {
    if (typeof cell !== 'number' && typeof cell !== 'bigint') throw misfit(cell, 'a number');
    return Number.isFinite(Number(cell)) ? Decimal.parse(String(cell)).toString() : String(cell);
  },
};

function timeText(
  [minutes = '00:00', seconds = ':00', digits]: readonly (string | undefined)[],
  lost: LossReport,
): string {
  if (digits && /[1-9]/.test(digits.slice(6))) lost('a query that casts the column to text');
  return `${minutes}${seconds}${digits ? `.${digits.slice(0, 6)}` : ''}`;
}

function timeOfDayReader(mapping: TypeMapping, lost: LossReport): CellReader {
  const { schema, read } = timeReader(mapping, lost);
  return {
    schema,
    read(cell) {
      const match = typeof cell === 'string' && TIME_TEXT.exec(cell);
      if (!match) throw misfit(cell, 'a time such as 13:45:00');
      return read(timeText(match.slice(1), lost));
    },
  };
}

/** A wall time, and its offset from UTC if it has one. A REAL could be a Julian day or seconds, so it is neither. */
function momentIn(cell: Cell, { dateUnit }: SqliteMapping, lost: LossReport): [string, number?] {
  if (typeof cell === 'bigint') {
    const millis = dateUnit === 'seconds' ? cell * 1000n : cell;
    if (millis < MILLIS.least || millis > MILLIS.most) throw misfit(cell, `a time in ${dateUnit} from 1970`);
    return [new Date(Number(millis)).toISOString().slice(0, -1).replace('T', ' '), 0];
  }
  const match = typeof cell === 'string' && MOMENT_TEXT.exec(cell);
  if (!match || !isCalendarDate(match[0]))
    throw misfit(cell, 'a date such as 2024-01-31 or 2024-01-31 13:45:00');
  const [text, zone] = [`${match[1]} ${timeText(match.slice(2, 5), lost)}`, match[5]];
  if (zone === undefined) return [text];
  return [text, zone === 'Z' ? 0 : -epochSeconds(`1970-01-01 00:00:00${zone}`)];
}

/** Drivers store a date as its midnight, in UTC or in their own zone. */
function readDate(cell: Cell, mapping: SqliteMapping): number {
  const [text] = momentIn(cell, mapping, () => undefined);
  const local =
    typeof cell === 'bigint' ? wallText(mapping.clock.toWall(epochSeconds(text))) + text.slice(19) : text;
  const midnight = [text, local].find((each) => /^.{11}[0:.]+$/.test(each));
  if (midnight === undefined) throw misfit(cell, 'a date with no time of day');
  return epochDays(midnight);
}
