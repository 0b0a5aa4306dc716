import { createHash } from 'node:crypto';
import type { RawConfig } from '../../core/sdk/index.js';

const MARK = '\uE000';
const MARKED = new RegExp(`${MARK}([^${MARK}]*)${MARK}`, 'g');

export function digestOf(config: RawConfig): string {
  const entries = Object.entries(config).sort(([a], [b]) => (a < b ? -1 : 1));
  return createHash('sha256').update(JSON.stringify(entries)).digest('base64url');
}

function mapValues(share: RawConfig, map: (text: string) => string): RawConfig {
  return Object.fromEntries(Object.entries(share).map(([key, text]) => [key, map(text)]));
}

/** A share that may be stored: where it holds a value that came from a config provider, it names the value's key. */
export function concealed(share: RawConfig, written: RawConfig, resolved: RawConfig): RawConfig {
  const provided = Object.entries(resolved).filter(([key, text]) => text !== '' && text !== written[key]);
  const keys = new Map([[MARK, ''], ...provided.map(([key, text]) => [text, key] as const)]);
  const literals = [...keys.keys()]
    .sort((a, b) => b.length - a.length)
    .map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  const pattern = new RegExp(literals.join('|'), 'g');
  return mapValues(share, (text) => text.replace(pattern, (found) => MARK + keys.get(found) + MARK));
}

export function revealed(share: RawConfig, resolved: RawConfig): RawConfig {
  return mapValues(share, (text) =>
    text.replace(MARKED, (_, key: string) => (key === '' ? MARK : (resolved[key] ?? ''))),
  );
}
