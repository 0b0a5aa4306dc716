import path from 'node:path';
import { fileURLToPath } from 'node:url';

export interface StoreLocation {
  readonly kind: 'local';
  /** Absolute. */
  readonly folder: string;
}

const EXAMPLE = 'Write file:///absolute/folder, or file:./folder for one under the working directory.';

/** Reads `store.url`. Errors never quote it, since another scheme's URL may hold a password. */
export function parseStoreUrl(url: string): StoreLocation {
  const [, scheme, rest = ''] = /^([a-z][a-z\d+.-]*):(.*)$/is.exec(url) ?? [];
  if (scheme === undefined) throw new Error(`is not a URL. ${EXAMPLE}`);
  if (scheme.toLowerCase() !== 'file') {
    throw new Error(`${scheme}:// is not supported: only a local folder is. ${EXAMPLE}`);
  }
  const location = rest.replace(/^\/\/(?:localhost(?=\/)|(?=\/|\.\.?(?:\/|$)))/i, '');
  if (location.startsWith('//') && rest === location) throw new Error(`names a host. ${EXAMPLE}`);
  if (location === '') throw new Error(`names no folder. ${EXAMPLE}`);
  try {
    // A URL parser would end the path at ? or #, and so write to another folder.
    const folder = location.startsWith('/')
      ? fileURLToPath(`file://${location.replace(/[?#\\]/g, encodeURIComponent)}`)
      : decodeURIComponent(location);
    if (!folder.includes('\0')) return { kind: 'local', folder: path.resolve(folder) };
  } catch (cause) {
    throw new Error('has a % that is not a valid escape. Write a percent sign as %25.', { cause });
  }
  throw new Error('has a NUL character, which no folder name can hold.');
}
