import { DAY_MS, dateFormatter, dayOf, type Zone } from '../../../core/sdk/index.js';

/** `local` shows the zone's clocks in its UTC fields, and `offset` is in seconds. */
type Printer = (local: Date, offset: number) => string;

/** The letters that Joda-Time shares with Java's own patterns, each with its name there. Y is the calendar year. */
const SHARED = new Map(Object.entries({ Y: 'y', e: 'u', S: 'f' }));
for (const letter of 'GyMdDEaKhHkms') SHARED.set(letter, letter);

/** An ISO week belongs to the year of its Thursday. */
function isoWeek(local: Date): { year: number; week: number } {
  const thursday = Math.floor(local.getTime() / DAY_MS) + 4 - (local.getUTCDay() || 7);
  const year = new Date(thursday * DAY_MS).getUTCFullYear();
  return { year, week: Math.floor((thursday - dayOf(year, 1, 1)) / 7) + 1 };
}

function offsetText(seconds: number, separator: string): string {
  const clock = new Date(Math.abs(seconds) * 1000).toISOString().slice(11, 16);
  return (seconds < 0 ? '-' : '+') + clock.replace(':', separator);
}

function printerOf(token: string, language: string | undefined): Printer | undefined {
  const [letter, count] = [token.charAt(0), token.length];
  const padded = (number: number): string => String(number).padStart(count, '0');
  if (letter === 'w') return (local) => padded(isoWeek(local).week);
  if (letter === 'x') return (local) => padded(isoWeek(local).year % (count === 2 ? 100 : Infinity));
  if (letter === 'Z' && count <= 2) return (_, offset) => offsetText(offset, count === 2 ? ':' : '');
  if (language && (letter === 'E' || (letter === 'M' && count >= 3))) {
    const width = count >= 4 ? 'long' : 'short';
    const part = letter === 'E' ? ({ weekday: width } as const) : ({ month: width } as const);
    const names = new Intl.DateTimeFormat(language, { ...part, timeZone: 'UTC', calendar: 'gregory' });
    return (local) => names.format(local);
  }
  const shared = SHARED.get(letter);
  if (shared === undefined) return undefined;
  const print = dateFormatter([{ letter: shared, count }]);
  return (local) => print({ ms: local.getTime(), nanos: 0 });
}

/** Upstream takes the whole of `locale` for a language, so `US` and `de_DE` are none, and give English. */
function languageOf(locale: string): string | undefined {
  const isOther = /^(?!en$)[a-z]{2,3}$/i.test(locale);
  return isOther ? Intl.DateTimeFormat.supportedLocalesOf(locale)[0] : undefined;
}

/** Prints epoch milliseconds by a Joda-Time pattern. Throws an error that is fit to show after a config key. */
export function timePrinter(pattern: string, zone: Zone, locale: string): (time: number) => string {
  const language = languageOf(locale);
  const tokens = pattern.matchAll(/''|'((?:[^']|'')*)'?|([a-zA-Z])\2*|./gs);
  const printers = [...tokens].map(([token, quoted, letter]): Printer => {
    const text = (quoted ?? token).replaceAll("''", "'");
    const printer = letter === undefined ? () => text : printerOf(token, language);
    if (printer) return printer;
    throw new Error(
      `${token} in "${pattern}" is not a supported date pattern. Put plain text in single quotes.`,
    );
  });
  return (time) => {
    const offset = zone.offsetAt(Math.floor(time / 1000));
    const local = new Date(time + offset * 1000);
    return printers.map((print) => print(local, offset)).join('');
  };
}
