import { DAY_MS } from '../../data/index.js';
import { BadRecordError } from '../errors.js';
import { dayOf, type Instant, MONTHS, NUMBERS, sundayBefore, WEEKDAYS } from './calendar.js';
import { type DatePattern, hasAny, type Run } from './pattern.js';
import { offsetOf, ZONE } from './zones.js';

/** Numbers by their letter. `z` is minutes east, `f` nanoseconds, `a` 1 for PM and `G` 0 for BC. */
type Fields = Partial<Record<string, number>>;

interface Step {
  readonly token: RegExp;
  readonly store: (fields: Fields, text: string) => void;
}

/** What may follow a time of day unread, since it adds only precision: seconds, a fraction, and UTC's name. */
const HARMLESS_REST = /^(?::\d\d)?(?:[.,]\d+)?\s*(?:Z|UTC|GMT|[+-]00(?::?00)?)?$/;

function isNumber(part: string | Run | undefined): boolean {
  return (
    typeof part === 'object' &&
    (part.letter === 'M' ? part.count < 3 : part.letter in NUMBERS || part.letter === 'f')
  );
}

function oneOf(letter: string, names: readonly string[], first: number): Step {
  const short = names.map((name) => name.slice(0, 3).toLowerCase());
  return {
    token: new RegExp([...names, ...short].join('|'), 'iy'),
    store: (fields, text) => (fields[letter] = first + short.indexOf(text.slice(0, 3).toLowerCase())),
  };
}

/** As in Java, a number takes all the digits there are, unless another number follows it directly. */
function stepOf(run: Run, beforeNumber: boolean): Step {
  const { letter, count } = run;
  if (letter === 'G') return oneOf('G', ['BC', 'AD'], 0);
  if (letter === 'a') return oneOf('a', ['AM', 'PM'], 0);
  if (letter === 'E') return oneOf('u', WEEKDAYS, 0);
  if (letter === 'M' && !isNumber(run)) return oneOf('M', MONTHS, 1);
  if (!isNumber(run)) return { token: ZONE, store: (fields, text) => (fields.z = offsetOf(text)) };
  return {
    token: new RegExp(`\\d{1,${beforeNumber ? count : 18}}`, 'y'),
    store(fields, text) {
      if (letter === 'f' || (letter === 'S' && text.length > 3))
        fields.f = Number(text.padEnd(9, '0').slice(0, 9));
      else if ('yY'.includes(letter) && count <= 2 && text.length === 2)
        fields[letter] = nearYear(Number(text));
      else fields[letter] = Number(text);
    },
  };
}

/** Java's reading of a two-digit year: from 80 years ago to 20 years on. */
function nearYear(digits: number): number {
  const earliest = new Date().getUTCFullYear() - 79;
  return earliest + ((digits - (earliest % 100) + 100) % 100);
}

function dayIn({ G, y = 1970, Y, M = 1, d, D, w, W, F, u }: Fields): number {
  const year = G === 0 ? 1 - y : (Y ?? y);
  if (d !== undefined) return dayOf(year, M, d);
  if (D !== undefined) return dayOf(year, 1, D);
  const weekday = (u ?? 0) % 7;
  if (w !== undefined) return sundayBefore(dayOf(year, 1, 1)) + (w - 1) * 7 + weekday;
  const first = dayOf(year, M, 1);
  if (W !== undefined) return sundayBefore(first) + (W - 1) * 7 + weekday;
  if (F === undefined && u === undefined) return first;
  return sundayBefore(first + 6 - weekday) + weekday + ((F ?? 1) - 1) * 7;
}

/** Undefined where Java would roll a field over into the next, as it makes 2 March of 30 February. */
function instantOf(fields: Fields): Instant | undefined {
  const { H, k, K, h, a, m = 0, s = 0, S = 0, f = 0, z = 0, M, d, D, w } = fields;
  const halfDay = K ?? (h === 12 ? 0 : h) ?? 0;
  const hour = H ?? (k === 24 ? 0 : k) ?? halfDay + (a ?? 0) * 12;
  const time = ((hour * 60 + m) * 60 + s) * 1000 + S + Math.floor(f / 1e6);
  const midnight = new Date(dayIn(fields) * DAY_MS);
  const holds = (letter: string, wanted: number | undefined): boolean =>
    wanted === undefined || NUMBERS[letter]?.(midnight) === wanted;
  const dateExists = holds('M', M) && holds('d', d) && holds('D', D) && (d !== undefined || holds('w', w));
  const timeExists = m < 60 && s < 60 && (hour < 24 || (H === 24 && time === DAY_MS));
  const ms = midnight.getTime() + time - z * 60_000;
  return dateExists && timeExists && !Number.isNaN(ms) ? { ms, nanos: f % 1e6 } : undefined;
}

/** Reads English names, and takes a time with no zone for UTC. */
export function dateParser(pattern: DatePattern): (text: string) => Instant {
  const steps = pattern.map((part, at) =>
    typeof part === 'string' ? part : stepOf(part, isNumber(pattern[at + 1])),
  );
  const readsTime = hasAny(pattern, 'HkKh');
  return (text) => {
    const mismatch = (at: number): BadRecordError =>
      new BadRecordError(`the text of the time does not fit the format, from character ${at + 1} on.`);
    const fields: Fields = {};
    let at = 0;
    for (const step of steps) {
      if (typeof step === 'string') {
        if (!text.startsWith(step, at)) throw mismatch(at);
        at += step.length;
        continue;
      }
      while (text[at] === ' ' || text[at] === '\t') at++;
      step.token.lastIndex = at;
      if (!step.token.test(text)) throw mismatch(at);
      step.store(fields, text.slice(at, (at = step.token.lastIndex)));
    }
    if (readsTime && at < text.length && !HARMLESS_REST.test(text.slice(at))) throw mismatch(at);
    const instant = instantOf(fields);
    if (!instant) throw new BadRecordError('the text fits the format, but there is no such date or time.');
    return instant;
  };
}
