import { isDeepStrictEqual } from 'node:util';
import type { RawConfig } from '../../core/sdk/index.js';

/** How a file stands to the connector that it names. Only `new` and `file-changed` undo nothing when applied. */
export type Standing = 'new' | 'same' | 'file-changed' | 'worker-changed' | 'both-changed' | 'deleted';

export interface ThreeWays {
  readonly file: RawConfig;
  /** What the file said when the worker last read it. */
  readonly base: RawConfig | undefined;
  readonly worker: RawConfig | undefined;
}

export function standingOf({ file, base, worker }: ThreeWays): Standing {
  if (!worker) return base ? 'deleted' : 'new';
  if (isDeepStrictEqual(file, worker)) return 'same';
  if (isDeepStrictEqual(worker, base)) return 'file-changed';
  return isDeepStrictEqual(file, base) ? 'worker-changed' : 'both-changed';
}

export function differingKeys(a: RawConfig, b: RawConfig): string[] {
  const [left, right] = [new Map(Object.entries(a)), new Map(Object.entries(b))];
  return [...new Set([...left.keys(), ...right.keys()])]
    .filter((key) => left.get(key) !== right.get(key))
    .sort();
}
