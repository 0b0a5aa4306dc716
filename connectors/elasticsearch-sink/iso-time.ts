import type { TimeUnit } from '../../core/sdk/index.js';

export const MILLIS_PER_DAY = 86_400_000;
const DIGITS: Readonly<Record<TimeUnit, number>> = { millis: 3, micros: 6, nanos: 9 };

/** The calendar repeats every 400 years, which brings any day within the range of `Date`. */
const DAYS_PER_CYCLE = 146_097;

export function isoDate(days: number): string {
  const cycles = Math.floor(days / DAYS_PER_CYCLE);
  const date = new Date((days - cycles * DAYS_PER_CYCLE) * MILLIS_PER_DAY);
  const year = date.getUTCFullYear() + cycles * 400;
  const sign = year < 0 ? '-' : year > 9999 ? '+' : '';
  return `${sign}${pad(Math.abs(year), 4)}-${pad(date.getUTCMonth() + 1, 2)}-${pad(date.getUTCDate(), 2)}`;
}

/** Makes a function that writes a count of `unit` since the epoch in UTC, with every digit of that unit. */
export function isoTimestamp(unit: TimeUnit): (count: number | bigint) => string {
  const digits = DIGITS[unit];
  const perSecond = 10 ** digits;
  const perDay = 86_400 * perSecond;
  return (count) => {
    const remainder = typeof count === 'number' ? count % perDay : Number(count % BigInt(perDay));
    const whole = typeof count === 'number' ? (count - remainder) / perDay : Number(count / BigInt(perDay));
    const [days, ofDay] = remainder < 0 ? [whole - 1, remainder + perDay] : [whole, remainder];
    const fraction = ofDay % perSecond;
    const seconds = (ofDay - fraction) / perSecond;
    const clock = `${pad(Math.floor(seconds / 3600), 2)}:${pad(Math.floor(seconds / 60) % 60, 2)}:${pad(seconds % 60, 2)}`;
    return `${isoDate(days)}T${clock}.${pad(fraction, digits)}Z`;
  };
}

function pad(number: number, width: number): string {
  return String(number).padStart(width, '0');
}
