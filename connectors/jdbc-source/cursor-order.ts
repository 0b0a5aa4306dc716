import type { WallClock } from '../sql/wall-clock.js';
import type { Ceiling, Mark, Range } from './database.js';
import { earliestWallFrom, momentAt, wallAt } from './wall-marks.js';

/** NULL ids sort first among the rows of one timestamp. */
const BEFORE_EVERY_ID = -(2n ** 63n);

/** The time part of a cursor. Its points are microseconds from 1970 on the face of `clock`. */
export interface TimeAxis {
  readonly sql: string;
  readonly clock: WallClock;
  literal(point: bigint): string;
  /** Reads what `sql` selects. */
  pointOf(text: string): bigint;
}

/** The conditions of a cursor on MySQL and SQLite, which know no time zones and no LIMIT that keeps ties. */
export class CursorOrder {
  /** For ORDER BY. Selected, they give a row's place. */
  readonly terms: string;
  readonly #time: TimeAxis | undefined;
  readonly #id: string | undefined;

  constructor(time: TimeAxis | undefined, id: string | undefined) {
    this.#time = time;
    this.#id = id;
    this.terms = [time?.sql, id].filter(Boolean).join(', ');
  }

  markAt(place: string): Mark {
    const time = this.#time;
    const { point, id } = this.#read(place);
    return time ? { ...momentAt(point, time.clock), id } : { micros: 0n, id };
  }

  /**
   * The ceiling of a poll that may read rows written before this instant, into a column that rounds down by up to
   * `step`. That is taken off the wall time, since a date's day may last 25 hours.
   */
  ceilingAt(micros: bigint, step: number): { readonly time: string } {
    const wall = this.#time ? earliestWallFrom(micros, this.#time.clock) : micros;
    return { time: String(wall - BigInt(step)) };
  }

  upTo(mark: Mark): string {
    const time = this.#time;
    if (!time) return `${this.#id} <= ${mark.id}`;
    return `${time.sql} ${this.#id ? '<' : '<='} ${literalAt(time, mark)}`;
  }

  /**
   * The WHERE and ORDER BY of a range. With `rows`, it ends with the tie of the last row that fits,
   * whose place `placeAt` finds, given the end of a SELECT of `terms`.
   */
  async within(
    { after, ceiling }: Range,
    rows: number | undefined,
    placeAt: (clauses: string) => Promise<string | undefined>,
  ): Promise<string> {
    const where = `where ${this.#after(after)} and ${this.#below(ceiling)}`;
    const order = `order by ${this.terms}`;
    const last =
      rows === undefined ? undefined : await placeAt(`${where} ${order} limit 1 offset ${rows - 1}`);
    return `${where}${last === undefined ? '' : ` and ${this.#through(last)}`} ${order}`;
  }

  #after(mark: Mark): string {
    const [time, id] = [this.#time, this.#id];
    if (!time) return `${id} > ${mark.id}`;
    const at = literalAt(time, mark);
    return id
      ? `${time.sql} >= ${at} and (${time.sql} > ${at} or ${id} > ${mark.id})`
      : `${time.sql} > ${at}`;
  }

  #below(ceiling: Ceiling): string {
    if ('id' in ceiling) return `${this.#id} <= ${ceiling.id}`;
    return `${this.#time?.sql} < ${this.#time?.literal(BigInt(ceiling.time))}`;
  }

  #through(place: string): string {
    const [time, id, last] = [this.#time, this.#id, this.#read(place)];
    if (!time) return `${id} <= ${last.id}`;
    const at = time.literal(last.point);
    return `${time.sql} <= ${at}${id ? ` and (${time.sql} < ${at} or ${id} <= ${last.id} or ${id} is null)` : ''}`;
  }

  #read(place: string): { point: bigint; id: bigint } {
    const parts = place.split('\t');
    const id = this.#id ? parts.at(-1) : '-1';
    return { point: this.#time?.pointOf(parts[0] ?? '') ?? 0n, id: id ? BigInt(id) : BEFORE_EVERY_ID };
  }
}

function literalAt(time: TimeAxis, mark: Mark): string {
  return time.literal(wallAt(mark, time.clock));
}
