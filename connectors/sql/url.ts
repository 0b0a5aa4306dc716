import { unescape } from 'node:querystring';
import { didYouMean } from '../../core/sdk/index.js';
import { parseMysqlUrl, type MysqlAddress } from './mysql/address.js';
import { parsePostgresUrl, type PostgresAddress } from './postgres/address.js';
import { parseSqliteUrl, type SqliteAddress } from './sqlite/address.js';

/** Where a database is. `dialect` says which driver reaches it. */
export type DatabaseAddress = PostgresAddress | MysqlAddress | SqliteAddress;

export type Dialect = DatabaseAddress['dialect'];

const OTHER_DATABASES = new Map(
  Object.entries({
    oracle: 'Oracle',
    sqlserver: 'SQL Server',
    jtds: 'SQL Server',
    db2: 'Db2',
    sap: 'SAP HANA',
    snowflake: 'Snowflake',
    redshift: 'Redshift',
    derby: 'Derby',
    h2: 'H2',
    sybase: 'Sybase',
    vertica: 'Vertica',
  }),
);

/** Its errors never quote more of the URL than a scheme or a parameter's name. */
export function parseDatabaseUrl(url: string): DatabaseAddress {
  const [prefix = '', scheme = ''] = /^(?:jdbc:)?([a-z][a-z\d-]*):/i.exec(url) ?? [];
  const name = scheme.toLowerCase();
  const [rest, jdbc] = [url.slice(prefix.length), /^jdbc:/i.test(prefix)];
  if (name === 'postgresql' || name === 'postgres') return parsePostgresUrl(rest, jdbc);
  if (name === 'mysql' || name === 'mariadb') return parseMysqlUrl(rest, jdbc, name === 'mariadb');
  if (name === 'sqlite') return parseSqliteUrl(rest);
  const expected = 'Use jdbc:postgresql://host/database, jdbc:mysql://host/database or jdbc:sqlite:file.';
  if (name === '') throw new Error(`is not a database URL. ${expected}`);
  throw new Error(
    `${OTHER_DATABASES.get(name) ?? `"${scheme}"`} is not a supported database; PostgreSQL, MySQL, MariaDB and ` +
      `SQLite are. ${expected}${didYouMean(name, ['postgresql', 'mysql', 'mariadb', 'sqlite'])}`,
  );
}

/** The passwords in any database's URL, as written and as decoded. The URL need not be valid. */
export function urlSecrets(url: string): string[] {
  const written = [
    /\/\/[^:/?]*:([^?]*)@/.exec(url)?.[1],
    /\/\/[^:/?]*:(?!\d+[/?])(.*)@/.exec(url)?.[1],
    /^jdbc:oracle:\w+:[^/@]+\/([^@]+)@/i.exec(url)?.[1],
    ...Array.from(url.matchAll(/[?&]\w*(?:password|pwd)=([^&]*)/gi), (match) => match[1]),
    ...Array.from(url.matchAll(/[;:]\w*(?:password|pwd)=([^;]*)/gi), (match) => match[1]),
  ];
  const forms = written.flatMap((text) =>
    text ? [text, unescape(text), unescape(text.replaceAll('+', ' '))] : [],
  );
  return [...new Set(forms)];
}
