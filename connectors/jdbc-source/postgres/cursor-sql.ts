import { quoteText } from '../../sql/postgres/quote.js';
import { epochMicros } from '../../sql/postgres/time-text.js';
import { OID, type PostgresType } from '../../sql/postgres/types.js';
import type { Ceiling, Mark } from '../database.js';
import type { ReadColumn } from './row-decoder.js';
import { columnSql } from './select.js';

/** NULL ids sort last among the rows of one timestamp. */
const AFTER_EVERY_ID = 2n ** 63n - 1n;

/** The SQL of one kind of cursor. Conditions leave the columns bare, so that an index on them is used. */
export interface CursorSql {
  readonly order: readonly string[];
  /** Selected after the columns; `markAt` reads them back. */
  readonly place: readonly string[];
  markAt(place: string): Mark;
  after(mark: Mark): string;
  upTo(mark: Mark): string;
  ceilingQuery(from: string): string;
  ceilingOf(text: string): Ceiling;
  below(ceiling: Ceiling): string;
}

export function incrementingSql(column: ReadColumn): CursorSql {
  const id = columnSql(column.name);
  return {
    order: [id],
    place: [id],
    markAt: (place) => ({ id: BigInt(place), micros: 0n }),
    after: (mark) => `${id} > ${mark.id}`,
    upTo: (mark) => `${id} <= ${mark.id}`,
    // NaN sorts above every number.
    ceilingQuery: (from) =>
      `select max(${id}) from ${from}${column.type.oid === OID.numeric ? ` where ${id} < 'NaN'` : ''}`,
    ceilingOf: (text) => ({ id: BigInt(text) }),
    below: (ceiling) => `${id} <= ${ceilingText(ceiling)}`,
  };
}

export function timestampSql(
  columns: readonly ReadColumn[],
  idColumn: ReadColumn | undefined,
  { delayMs, utc }: { delayMs: number; utc: boolean },
): CursorSql {
  const names = columns.map(({ name }) => columnSql(name)).join(', ');
  const time = columns.length > 1 ? `coalesce(${names})` : names;
  const ids = idColumn ? [columnSql(idColumn.name)] : [];
  const zoned = columns.some(({ type }) => type.oid === OID.timestamptz);
  const type = zoned ? 'timestamptz' : 'timestamp';
  const timeAt = ({ micros }: Mark): string =>
    `(to_timestamp(${micros / 1_000_000n}) + interval '${micros % 1_000_000n} microseconds')::${type}`;
  const step = Math.max(...columns.map((column) => stepMicros(column.type)));
  const clock = `clock_timestamp() - ${delayMs * 1000 + step} * interval '1 microsecond'`;
  return {
    order: [time, ...ids],
    place: [zoned || utc ? `${time}::${type}` : instantSql(time), ...ids],
    markAt(place) {
      const [timeText = '', id = '-1'] = place.split('\t');
      return { micros: epochMicros(timeText), id: /^-?\d/.test(id) ? BigInt(id) : AFTER_EVERY_ID };
    },
    after: (mark) =>
      idColumn
        ? `${time} >= ${timeAt(mark)} and (${time} > ${timeAt(mark)} or ${ids[0]} > ${mark.id})`
        : `${time} > ${timeAt(mark)}`,
    upTo: (mark) => `${time} ${idColumn ? '<' : '<='} ${timeAt(mark)}`,
    ceilingQuery: () =>
      `select ${zoned ? 'clock' : wallCeilingSql('clock')} from (select ${clock} as clock) c`,
    ceilingOf: (text) => ({ time: text }),
    below: (ceiling) => `${time} < ${quoteText(ceilingText(ceiling))}::${type}`,
  };
}

/**
 * The earliest wall time that the clock can still show. Postgres reads a repeated wall time as its second
 * occurrence, so in the hour before clocks go back the round trip lands later, by just what must be held back.
 */
export function wallCeilingSql(clock: string): string {
  return `${clock}::timestamp - (${clock}::timestamp::timestamptz - ${clock})`;
}

/** A wall time that clocks skipped comes back an hour later. Its place is put before the gap, to skip no row. */
function instantSql(wall: string): string {
  return `${wall}::timestamptz - (${wall}::timestamptz::timestamp - ${wall}::timestamp)`;
}

/** A row written now may be stamped up to this much earlier, by rounding. */
function stepMicros({ oid, modifier }: PostgresType): number {
  if (oid === OID.date) return 86_400e6;
  return modifier < 0 ? 1 : 10 ** (6 - modifier);
}

function ceilingText(ceiling: Ceiling): string {
  return 'id' in ceiling ? String(ceiling.id) : ceiling.time;
}
