import { unescape } from 'node:querystring';
import { didYouMean } from '../../../core/sdk/index.js';

export const SSL_MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'] as const;

export interface TlsSettings {
  readonly mode: (typeof SSL_MODES)[number];
  readonly rootCertFile: string | undefined;
  readonly certFile: string | undefined;
  readonly keyFile: string | undefined;
  readonly keyPassword: string | undefined;
}

export interface PostgresAddress {
  readonly dialect: 'postgres';
  readonly host: string;
  readonly port: number;
  readonly database: string | undefined;
  readonly user: string | undefined;
  readonly password: string | undefined;
  readonly tls: TlsSettings;
  readonly searchPath: string | undefined;
  readonly applicationName: string | undefined;
  readonly options: string | undefined;
  readonly connectTimeoutMs: number;
  /** How long the server may be silent while it owes an answer. */
  readonly silenceTimeoutMs: number;
  /** Left out, those of the JDBC connectors. */
  readonly keys?: AddressKeys;
}

/** How errors name the settings that an address came from. */
export interface AddressKeys {
  readonly user: string;
  readonly password: string;
  readonly host: string;
  readonly database: string;
  /** For a parameter of the JDBC driver, such as sslmode. */
  parameter(name: string): string;
}

const JDBC_KEYS: AddressKeys = {
  user: 'connection.user',
  password: 'connection.password',
  host: 'connection.url',
  database: 'connection.url',
  parameter: (name) => `${name} in connection.url`,
};

export function keysOf(address: PostgresAddress): AddressKeys {
  return address.keys ?? JDBC_KEYS;
}

const PARAMETERS =
  `user password host port dbname ssl sslmode sslrootcert sslcert sslkey sslpassword sslfactory
  currentSchema ApplicationName application_name options connectTimeout connect_timeout loginTimeout
  socketTimeout`.split(/\s+/);

/** These tune another driver's insides, and change neither the rows read nor who may read them. */
export const TUNING =
  `tcpKeepAlive tcpNoDelay keepalives prepareThreshold preparedStatementCacheQueries preferQueryMode
  preparedStatementCacheSizeMiB defaultRowFetchSize reWriteBatchedInserts stringtype binaryTransfer autosave
  loggerLevel loglevel logServerErrorDetail assumeMinServerVersion readOnly charSet characterEncoding useUnicode
  client_encoding pgbouncer`.split(/\s+/);

export const NON_VALIDATING = 'org.postgresql.ssl.NonValidatingFactory';
const LOCATION = /^(?:\/\/(?:(.*)@)?(\[[\da-f:.]+\]|[^:/@[\]]*)(?::(\d+))?(?:\/|$)|\/?(?!\/))([^/@]*)$/i;

/** Reads what follows the scheme. In a JDBC URL's parameters, and only there, `+` is a space. */
export function parsePostgresUrl(rest: string, jdbc: boolean): PostgresAddress {
  const [location, query = ''] = splitOnce(rest, '?');
  if (/^\/\/(?:.*@)?[^/@]*,[^@]*$/.test(location)) throw new Error('names several hosts. Name one.');
  const match = LOCATION.exec(location);
  if (!match) {
    throw new Error('is not of the form //host:port/database. Percent-encode any ? / or @ in a password.');
  }
  const [, login = '', host = '', port = '5432', database = ''] = match;
  const [user, password = ''] = splitOnce(login, ':');
  const given = readParameters(jdbc ? query : query.replaceAll('+', '%2B'));
  const portNumber = Number(given.get('port') ?? port);
  if (!Number.isInteger(portNumber) || portNumber < 1 || portNumber > 65_535) {
    throw new Error('has a port that is not between 1 and 65535.');
  }
  return {
    dialect: 'postgres',
    host: given.get('host') ?? (unescape(host).replace(/^\[|\]$/g, '') || 'localhost'),
    port: portNumber,
    database: given.get('dbname') ?? (unescape(database) || undefined),
    user: given.get('user') ?? (unescape(user) || undefined),
    password: given.get('password') ?? (unescape(password) || undefined),
    tls: readTls(given),
    searchPath: given.get('currentSchema'),
    applicationName: given.get('ApplicationName') ?? given.get('application_name'),
    options: given.get('options'),
    connectTimeoutMs: timeout(given, ['connectTimeout', 'connect_timeout', 'loginTimeout']) ?? 10_000,
    silenceTimeoutMs: timeout(given, ['socketTimeout']) ?? 30_000,
  };
}

function splitOnce(text: string, separator: string): [string, string?] {
  const at = text.indexOf(separator);
  return at < 0 ? [text] : [text.slice(0, at), text.slice(at + 1)];
}

function readParameters(query: string): Map<string, string> {
  const given = new Map<string, string>();
  for (const [name, value] of new URLSearchParams(query)) {
    if (PARAMETERS.includes(name)) {
      if (value !== '' || name === 'ssl') given.set(name, value);
    } else if (!TUNING.includes(name)) {
      // A name with no value may be the tail of a password that holds an ampersand.
      if (value === '') throw new Error('has a parameter with no value. Write an & in a password as %26.');
      throw new Error(`has the parameter "${name}", which is not supported.${didYouMean(name, PARAMETERS)}`);
    }
  }
  return given;
}

function readTls(given: ReadonlyMap<string, string>): TlsSettings {
  const factory = given.get('sslfactory');
  if (factory !== undefined && factory !== NON_VALIDATING) {
    throw new Error('has an sslfactory, which is a Java class. Use sslmode and sslrootcert.');
  }
  const ssl = given.get('ssl')?.toLowerCase() ?? 'false';
  const implied = ssl === 'false' ? 'prefer' : factory ? 'require' : 'verify-full';
  const trustsSystem = given.get('sslrootcert') === 'system';
  const wanted = given.get('sslmode')?.toLowerCase() ?? (trustsSystem ? 'verify-full' : implied);
  const mode = SSL_MODES.find((candidate) => candidate === wanted);
  if (!mode) throw new Error(`has an sslmode that is not one of ${SSL_MODES.join(', ')}.`);
  if (trustsSystem && mode !== 'verify-full')
    throw new Error('has sslrootcert=system, which needs sslmode=verify-full.');
  return {
    mode,
    rootCertFile: given.get('sslrootcert'),
    certFile: given.get('sslcert'),
    keyFile: given.get('sslkey'),
    keyPassword: given.get('sslpassword'),
  };
}

/** Zero, the drivers' "for ever", leaves the default in force. */
function timeout(given: ReadonlyMap<string, string>, names: readonly string[]): number | undefined {
  const name = names.find((candidate) => given.has(candidate));
  if (name === undefined) return undefined;
  const seconds = Number(given.get(name));
  if (!(seconds >= 0 && seconds <= 2_000_000))
    throw new Error(`has a ${name} that is not a number of seconds.`);
  return Math.ceil(seconds * 1000) || undefined;
}
