import { UTC, type TimeZone } from './time-zone.js';

const DAY = 86_400;
const MAX_CACHED_DAYS = 50_000;

/** The offsets at the two ends of a UTC day, and the second at which the later begins. */
interface Day {
  readonly before: number;
  readonly after: number;
  readonly change: number;
}

/** Converts between instants and a zone's wall times. Both are whole seconds from 1970-01-01 00:00. */
export class WallClock {
  readonly #format: Intl.DateTimeFormat | undefined;
  readonly #fixed: number;
  readonly #days = new Map<number, Day>();

  constructor(zone: TimeZone) {
    this.#fixed = offsetIn(zone);
    if (zone !== UTC && !/^[+-]/.test(zone))
      this.#format = new Intl.DateTimeFormat('en', { timeZone: zone, timeZoneName: 'longOffset' });
  }

  toWall(instant: number): number {
    return instant + this.#offsetAt(instant);
  }

  /** As Java's Calendar and Postgres do, takes a repeated time for its second occurrence, and moves a skipped one on. */
  toInstant(wall: number): number {
    if (!this.#format) return wall - this.#fixed;
    const later = wall - this.#offsetAt(wall + DAY);
    return this.toWall(later) === wall ? later : wall - this.#offsetAt(wall - DAY);
  }

  /** The earliest wall time that the clock can show from this instant on: earlier than now, if it is to go back. */
  earliestFrom(instant: number): number {
    const wall = this.toWall(instant);
    return wall - (this.toInstant(wall) - instant);
  }

  #offsetAt(instant: number): number {
    if (!this.#format) return this.#fixed;
    const number = Math.floor(instant / DAY);
    const day = this.#days.get(number) ?? this.#learn(number, this.#format);
    return instant < day.change ? day.before : day.after;
  }

  #learn(number: number, format: Intl.DateTimeFormat): Day {
    const ask = (instant: number): number => offsetIn(format.format(instant * 1000));
    let [low, change] = [number * DAY, (number + 1) * DAY];
    const [before, after] = [ask(low), ask(change)];
    while (before !== after && change - low > 1) {
      const middle = Math.floor((low + change) / 2);
      if (ask(middle) === before) low = middle;
      else change = middle;
    }
    if (this.#days.size >= MAX_CACHED_DAYS) this.#days.clear();
    const day = { before, after, change };
    this.#days.set(number, day);
    return day;
  }
}

function offsetIn(text: string): number {
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /([+-])(\d\d):(\d\d)(?::(\d\d))?$/.exec(text) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}
