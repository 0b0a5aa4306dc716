import { hash } from 'node:crypto';
import type { RawConfig } from '../../core/sdk/index.js';

/** Shares name no files, so they stay the same as files come and go. */
export function numberedShares(count: number): RawConfig[] {
  return Array.from({ length: count }, (_, index) => ({
    'task.index': `${index}`,
    'task.count': `${count}`,
  }));
}

/** Exactly one of a connector's shares owns each name. */
export function ownedBy(share: RawConfig): (name: string) => boolean {
  const [index, count] = [Number(share['task.index']), Number(share['task.count'])];
  return (name) => count === 1 || parseInt(hash('sha256', name).slice(0, 8), 16) % count === index;
}
