const whole = new Intl.NumberFormat('en');
const short = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

export const count = (value: number): string => whole.format(value);
export const compact = (value: number): string => short.format(value);
export const rate = (value: number | undefined): string =>
  value === undefined ? '–' : `${compact(value)}/s`;
export const plural = (value: number, noun: string): string =>
  `${count(value)} ${noun}${value === 1 ? '' : 's'}`;

export function sum<T>(items: readonly T[], of: (item: T) => number): number {
  return items.reduce((total, item) => total + of(item), 0);
}

export function bytes(value: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, value)) / 10));
  return `${(value / 1024 ** power).toFixed(power && 1)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

export function duration(seconds: number | null | undefined): string {
  if (seconds === null || seconds === undefined) return '–';
  if (seconds < 120) return `${compact(seconds)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${count(Math.round(seconds / 3600))} h`;
}

/** In UTC. A record's timestamp may be any number, and one that is no date is shown as it is. */
export function time(at: number | string): string {
  const date = new Date(at);
  return Number.isNaN(date.getTime()) || at === -1 ? String(at) : date.toISOString().replace('T', ' ');
}

export function shortClass(name: string | null): string {
  return name?.replace(/^.*\./, '').replace(/(?<=.)Connector$/, '') ?? 'Unknown class';
}
