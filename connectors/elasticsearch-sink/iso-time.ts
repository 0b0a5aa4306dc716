import type { TimeUnit } from '../../core/sdk/index.js';

export const MILLIS_PER_DAY = 86_400_000;
const DIGITS: Readonly<Record<TimeUnit, number>> = { millis: 3, micros: 6, nanos: 9 };
const TWO_DIGITS = Array.from({ length: 60 }, (_, number) => pad(number, 2));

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
  // Neighbouring records mostly fall on the same day.
  let last = { days: NaN, date: '' };
  return (count) => {
    const remainder = typeof count === 'number' ? count % perDay : Number(count % BigInt(perDay));
    const whole = typeof count === 'number' ? (count - remainder) / perDay : Number(count / BigInt(perDay));
    const [days, ofDay] = remainder < 0 ? [whole - 1, remainder + perDay] : [whole, remainder];
    const fraction = ofDay % perSecond;
    const seconds = (ofDay - fraction) / perSecond;
    if (days !== last.days) last = { days, date: isoDate(days) };
    const [hour, minute] = [
      TWO_DIGITS[Math.floor(seconds / 3600)],
      TWO_DIGITS[Math.floor(seconds / 60) % 60],
    ];
    return `${last.date}T${hour}:${minute}:${TWO_DIGITS[seconds % 60]}.${pad(fraction, digits)}Z`;
  };
}

function pad(number: number, width: number): string {
  return String(number).padStart(width, '0');
}
