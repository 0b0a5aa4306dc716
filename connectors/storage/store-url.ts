import path from 'node:path';
import { fileURLToPath } from 'node:url';
import type { LocalLocation, StoreLocation } from './location.js';

/** Where a Hadoop 3 name node serves WebHDFS unless told otherwise. */
const WEB_PORTS = { http: 9870, https: 9871 };

const LOCAL_EXAMPLE = 'Write file:///absolute/folder, or file:./folder for one under the working directory.';
const EXAMPLE = 'Write file:///absolute/folder, file:./folder, s3://bucket/folder or hdfs://host/folder.';

/** Reads the URL of a folder. Errors never quote it, since it may hold a password. */
export function parseStoreUrl(url: string): StoreLocation {
  const [, scheme, rest = ''] = /^([a-z][a-z\d+.-]*):(.*)$/is.exec(url) ?? [];
  switch (scheme?.toLowerCase()) {
    case undefined:
      throw new Error(`is not a URL. ${EXAMPLE}`);
    case 'file':
      return localFolder(rest);
    case 's3':
    case 's3a':
    case 's3n': {
      const { authority, folder } = split(rest);
      return { kind: 's3', bucket: parseBucket(authority), folder };
    }
    case 'hdfs':
      // Its port is for Hadoop's own protocol.
      return hdfsFolder(rest.replace(/^(\/\/[^/]*?):\d+(?=\/|$)/, '$1'), 'http');
    case 'webhdfs':
      return hdfsFolder(rest, 'http');
    case 'swebhdfs':
      return hdfsFolder(rest, 'https');
    default:
      throw new Error(`${scheme}:// is not supported. ${EXAMPLE}`);
  }
}

/** A server's address, with no slash at its end. */
export function parseHttpUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.search || url.hash)
    throw new Error('is not an address such as http://host:port or https://host.');
  if (url.username || url.password) throw new Error('may not hold a user name or a password.');
  return url.href.replace(/\/+$/, '');
}

export function parseBucket(name: string): string {
  // Wider than Amazon's rule for new buckets, since old ones and other vendors' go beyond it.
  if (/^[a-z\d][\w.-]{1,254}$/i.test(name)) return name;
  throw new Error("names no bucket. A bucket's name has letters, digits, dots and hyphens, and no slash.");
}

function split(rest: string): { authority: string; folder: string } {
  const [, authority = '', folder = ''] = /^\/\/([^/]*)(.*)$/s.exec(rest) ?? [];
  if (authority === '') throw new Error(`names no host or bucket. ${EXAMPLE}`);
  if (authority.includes('@')) throw new Error('may not hold a user name or a password.');
  const parts = folder.split('/').filter((part) => part !== '' && part !== '.');
  if (parts.includes('..')) throw new Error('has ".." in its path. Name the folder directly.');
  return { authority, folder: parts.join('/') };
}

function hdfsFolder(rest: string, protocol: keyof typeof WEB_PORTS): StoreLocation {
  const { authority, folder } = split(rest);
  const port = /:\d+$/.test(authority) ? '' : `:${WEB_PORTS[protocol]}`;
  return { kind: 'hdfs', nameNodes: [parseHttpUrl(`${protocol}://${authority}${port}`)], folder };
}

function localFolder(rest: string): LocalLocation {
  const location = rest.replace(/^\/\/(?:localhost(?=\/)|(?=\/|\.\.?(?:\/|$)))/i, '');
  if (location.startsWith('//') && rest === location) throw new Error(`names a host. ${LOCAL_EXAMPLE}`);
  if (location === '') throw new Error(`names no folder. ${LOCAL_EXAMPLE}`);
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
