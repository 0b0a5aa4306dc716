import { InvalidArgumentError } from 'commander';

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

export function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535)
    throw new InvalidArgumentError('A port is a number from 0 to 65535.');
  return Number(text);
}

/** An ISO 8601 time with its zone, or a date, which is taken in UTC. */
export function instant(text: string): number {
  const time = /^\d{4}-\d\d-\d\d(T[\d:.]+(Z|[+-]\d\d:\d\d))?$/.test(text) ? Date.parse(text) : NaN;
  if (!(time >= 0)) throw new InvalidArgumentError('Write it as 2026-01-31 or 2026-01-31T09:30:00Z.');
  return time;
}

export type Pair = readonly [key: string, value: string];

/** For an option that may be repeated. */
export function pairs(text: string, before: readonly Pair[] = []): Pair[] {
  const at = text.indexOf('=');
  if (at < 1) throw new InvalidArgumentError('Write it as key=value.');
  return [...before, [text.slice(0, at), text.slice(at + 1)]];
}

export function repeated(text: string, before: readonly string[] = []): string[] {
  return [...before, text];
}
