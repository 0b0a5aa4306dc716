import { isDeepStrictEqual } from 'node:util';
import type { RawConfig } from '../../../core/sdk/index.js';
import type { StoredConnector } from './config-store.js';

const MAX_REVISIONS = 10;
/** The history shares a record with the config, and must leave it room. */
const MAX_HISTORY_BYTES = 256 * 1024;

export interface Revision {
  readonly version: number;
  readonly config: RawConfig;
  /** An ISO 8601 time. */
  readonly replacedAt: string;
}

export function versionOf({ version = 1 }: StoredConnector): number {
  return version;
}

/** The connector under another config, with the one that it had at the head of its history. */
export function revised(stored: StoredConnector, config: RawConfig): StoredConnector {
  if (isDeepStrictEqual(stored.config, config)) return stored;
  const replaced = {
    version: versionOf(stored),
    config: stored.config,
    replacedAt: new Date().toISOString(),
  };
  const history = [replaced, ...(stored.history ?? [])].slice(0, MAX_REVISIONS);
  while (Buffer.byteLength(JSON.stringify(history)) > MAX_HISTORY_BYTES) history.pop();
  return { ...stored, config, version: replaced.version + 1, history };
}
