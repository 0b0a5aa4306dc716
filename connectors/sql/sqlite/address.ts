import { unescape } from 'node:querystring';
import { UrlParameters } from '../url-parameters.js';

export interface SqliteAddress {
  readonly dialect: 'sqlite';
  /** Relative to the worker's directory. */
  readonly file: string;
  /** How long to wait for another connection's lock before the task retries. */
  readonly busyTimeoutMs: number;
  /** What a whole number in a date or timestamp column counts from 1970. */
  readonly dateUnit: 'milliseconds' | 'seconds';
  /** For a writer. Left out, the file keeps its mode. */
  readonly journalMode: 'delete' | 'truncate' | 'persist' | 'wal' | undefined;
  readonly foreignKeys: boolean;
}

const PARAMETERS = ['busy_timeout', 'date_precision', 'journal_mode', 'foreign_keys', 'password'];
const TUNING = `cache cache_size page_size mmap_size temp_store synchronous shared_cache transaction_mode
  journal_size_limit user`.split(/\s+/);

/** Reads what follows the scheme: a path, or a `file:` URI. */
export function parseSqliteUrl(rest: string): SqliteAddress {
  const [location = '', ...after] = rest.split('?');
  const isUri = /^(file:|\/\/)/.test(location);
  const file = isUri ? unescape(location.replace(/^(?:file:)?(?:\/\/(?:localhost(?=\/))?)?/, '')) : location;
  if (file === '' || file.startsWith(':'))
    throw new Error('names no file. Use jdbc:sqlite:/path/to/file.db.');
  const given = new UrlParameters(after.join('?'), PARAMETERS, TUNING);
  if (given.text('password') !== undefined)
    throw new Error('has a password, but SQLite files are not encrypted here. Leave it out.');
  const modes = { DELETE: 'delete', TRUNCATE: 'truncate', PERSIST: 'persist', WAL: 'wal' } as const;
  const units = { MILLISECONDS: 'milliseconds', SECONDS: 'seconds' } as const;
  return {
    dialect: 'sqlite',
    file,
    busyTimeoutMs: given.milliseconds('busy_timeout') ?? 3000,
    dateUnit: given.choice('date_precision', units) ?? 'milliseconds',
    journalMode: given.choice('journal_mode', modes),
    foreignKeys:
      given.choice('foreign_keys', { true: true, on: true, 1: true, false: false, off: false, 0: false }) ??
      false,
  };
}
