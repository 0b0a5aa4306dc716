import { DAY_MS } from '../../data/index.js';

/** Milliseconds since the epoch, and the nanoseconds past that millisecond. */
export interface Instant {
  readonly ms: number;
  readonly nanos: number;
}

export const MONTHS =
  'January February March April May June July August September October November December'.split(' ');
export const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');

/** Days since the epoch, in the Gregorian calendar however long ago. Months count from 1, and days may overflow. */
export function dayOf(year: number, month: number, day: number): number {
  return new Date(0).setUTCFullYear(year, month - 1, day) / DAY_MS;
}

/** Weeks are those of Java's US locale: they begin on Sunday, and the first is the one with the 1st in it. */
export function sundayBefore(day: number): number {
  return day - ((((day + 4) % 7) + 7) % 7);
}

const epochDay = (date: Date): number => Math.floor(date.getTime() / DAY_MS);
const weeksSince = (first: number, date: Date): number =>
  Math.floor((epochDay(date) - sundayBefore(first)) / 7) + 1;
const weekYear = (date: Date): number =>
  new Date((sundayBefore(epochDay(date)) + 6) * DAY_MS).getUTCFullYear();
const ofEra = (year: number): number => (year > 0 ? year : 1 - year);

/** The letters of a pattern that stand for a number, each with its number for a time in UTC. */
export const NUMBERS: Readonly<Record<string, (date: Date) => number>> = {
  y: (date) => ofEra(date.getUTCFullYear()),
  Y: weekYear,
  M: (date) => date.getUTCMonth() + 1,
  w: (date) => weeksSince(dayOf(weekYear(date), 1, 1), date),
  W: (date) => weeksSince(epochDay(date) - date.getUTCDate() + 1, date),
  D: (date) => epochDay(date) - dayOf(date.getUTCFullYear(), 1, 0),
  d: (date) => date.getUTCDate(),
  F: (date) => Math.ceil(date.getUTCDate() / 7),
  u: (date) => date.getUTCDay() || 7,
  H: (date) => date.getUTCHours(),
  k: (date) => date.getUTCHours() || 24,
  K: (date) => date.getUTCHours() % 12,
  h: (date) => date.getUTCHours() % 12 || 12,
  m: (date) => date.getUTCMinutes(),
  s: (date) => date.getUTCSeconds(),
  S: (date) => date.getUTCMilliseconds(),
};
