import path from 'node:path';

export const ABORT_INDEX_SUFFIX = '.txnindex';
export const INDEX_SUFFIXES = ['.index', '.timeindex', ABORT_INDEX_SUFFIX] as const;

export function padOffset(offset: number): string {
  return String(offset).padStart(20, '0');
}

export function segmentFile(dir: string, baseOffset: number, suffix: string): string {
  return path.join(dir, padOffset(baseOffset) + suffix);
}

/** The base offsets of the files among `names` that have this suffix, in order. */
export function baseOffsetsOf(names: readonly string[], suffix: string): number[] {
  return names
    .filter((name) => name.slice(20) === suffix && /^\d{20}/.test(name))
    .map((name) => Number(name.slice(0, 20)))
    .sort((a, b) => a - b);
}
