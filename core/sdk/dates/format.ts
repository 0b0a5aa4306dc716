import { BadRecordError } from '../errors.js';
import { type Instant, MONTHS, NUMBERS, WEEKDAYS } from './calendar.js';
import type { DatePattern, Run } from './pattern.js';

type Printer = (date: Date, nanos: number) => string;

function printerOf({ letter, count }: Run): Printer {
  const named = (name = ''): string => (count >= 4 ? name : name.slice(0, 3));
  if (letter === 'M' && count >= 3) return (date) => named(MONTHS[date.getUTCMonth()]);
  const number = NUMBERS[letter];
  if (number) {
    const modulus = count === 2 && 'yY'.includes(letter) ? 100 : Infinity;
    return (date) => String(number(date) % modulus).padStart(count, '0');
  }
  switch (letter) {
    case 'f':
      return (date, nanos) =>
        String(date.getUTCMilliseconds() * 1e6 + nanos)
          .padStart(9, '0')
          .padEnd(count, '0')
          .slice(0, count);
    case 'E':
      return (date) => named(WEEKDAYS[date.getUTCDay()]);
    case 'G':
      return (date) => (date.getUTCFullYear() > 0 ? 'AD' : 'BC');
    case 'a':
      return (date) => (date.getUTCHours() < 12 ? 'AM' : 'PM');
    case 'z':
      return () => (count >= 4 ? 'Coordinated Universal Time' : 'UTC');
    default:
      return () => (letter === 'Z' ? '+0000' : 'Z');
  }
}

/** Prints in UTC and in English, whatever the process's zone and locale. */
export function dateFormatter(pattern: DatePattern): (instant: Instant) => string {
  const printers = pattern.map((part): Printer => (typeof part === 'string' ? () => part : printerOf(part)));
  return ({ ms, nanos }) => {
    const date = new Date(ms);
    if (Number.isNaN(date.getTime())) {
      throw new BadRecordError('the time is over 270,000 years away. Check its unit.');
    }
    let text = '';
    for (const print of printers) text += print(date, nanos);
    return text;
  };
}
