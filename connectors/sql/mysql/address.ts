import { unescape } from 'node:querystring';
import { parseTimeZone, type TimeZone } from '../time-zone.js';
import { UrlParameters } from '../url-parameters.js';
import type { MysqlLogin, Store, TlsMode } from './login.js';

/** MariaDB's too. */
export interface MysqlAddress extends MysqlLogin {
  readonly dialect: 'mysql';
  readonly database: string | undefined;
  readonly timeZone: TimeZone | undefined;
  /** What a date with a zero in it becomes. */
  readonly zeroDates: 'error' | 'null' | 'round';
  readonly yearIsDate: boolean;
}

const PARAMETERS = `user password sslMode ssl-mode ssl useSSL requireSSL verifyServerCertificate
  trustServerCertificate disableSslHostnameVerification serverSslCert ssl-ca trustStore trustStorePassword
  trustCertificateKeyStoreUrl trustCertificateKeyStorePassword keyStore keyStorePassword
  clientCertificateKeyStoreUrl clientCertificateKeyStorePassword allowPublicKeyRetrieval connectTimeout
  socketTimeout connectionTimeZone serverTimezone timezone zeroDateTimeBehavior yearIsDateType
  tlsVersions enabledTLSProtocols enabledSslProtocolSuites`.split(/\s+/);

/** These tune another driver's insides, or choose what is fixed here: text is always UTF-8. */
const TUNING = `useUnicode characterEncoding characterSetResults connectionCollation charset autoReconnect
  autoReconnectForPools maxReconnects initialTimeout failOverReadOnly useCursorFetch defaultFetchSize
  rewriteBatchedStatements useBulkStmts cachePrepStmts prepStmtCacheSize prepStmtCacheSqlLimit useServerPrepStmts
  useLocalSessionState cacheResultSetMetadata cacheServerConfiguration elideSetAutoCommits maintainTimeStats
  useCompression tcpKeepAlive tcpNoDelay allowMultiQueries useLegacyDatetimeCode useJDBCCompliantTimezoneShift
  useTimezone preserveInstants forceConnectionTimeZoneToSession nullCatalogMeansCurrent nullDatabaseMeansCurrent
  nullNamePatternMatchesAll useInformationSchema useOldAliasMetadataBehavior tinyInt1isBit permitMysqlScheme
  trustCertificateKeyStoreType trustStoreType keyStoreType
  clientCertificateKeyStoreType allowLoadLocalInfile allowLocalInfile maxAllowedPacket netTimeoutForStreamingResults
  connectionAttributes logger profileSQL`.split(/\s+/);

/** MySQL's names, then MariaDB's. */
const TLS_MODES: Readonly<Record<string, TlsMode>> = {
  DISABLED: 'disabled',
  PREFERRED: 'preferred',
  REQUIRED: 'required',
  VERIFY_CA: 'verify_ca',
  VERIFY_IDENTITY: 'verify_identity',
  disable: 'disabled',
  trust: 'required',
  'verify-full': 'verify_identity',
};

const KEYS = {
  address: 'the address in connection.url',
  login: 'connection.user and connection.password',
  tls: 'sslMode in connection.url',
  publicKey: 'connection.allowPublicKeyRetrieval',
};

const LOCATION = /^\/\/(?:(.*)@)?(\[[\da-f:.]+\]|[^:/@[\]()]*)(?::(\d+))?(?:\/|$)([^/@]*)$/i;

/** Reads what follows the scheme. In a JDBC URL's parameters, and only there, `+` is a space. */
export function parseMysqlUrl(rest: string, jdbc: boolean, mariadb: boolean): MysqlAddress {
  const [location = '', ...after] = rest.split('?');
  if (/^\w+:\/\/|^\/\/(?:.*@)?[^/@]*,[^@]*$/.test(location))
    throw new Error('names several hosts, or a way to choose among them. Name one.');
  const match = LOCATION.exec(location);
  if (!match) {
    throw new Error('is not of the form //host:port/database. Percent-encode any ? / or @ in a password.');
  }
  const [, login = '', host = '', port = '3306', database = ''] = match;
  if (Number(port) < 1 || Number(port) > 65_535)
    throw new Error('has a port that is not between 1 and 65535.');
  const [user = '', ...password] = login.split(':');
  const query = after.join('?');
  const given = new UrlParameters(jdbc ? query : query.replaceAll('+', '%2B'), PARAMETERS, TUNING);
  const zeroDates = { EXCEPTION: 'error', CONVERT_TO_NULL: 'null', ROUND: 'round' } as const;
  return {
    dialect: 'mysql',
    host: unescape(host).replace(/^\[|\]$/g, '') || 'localhost',
    port: Number(port),
    database: unescape(database) || undefined,
    user: given.text('user') ?? unescape(user),
    password: given.text('password') ?? (unescape(password.join(':')) || undefined),
    tlsMode:
      given.choice('sslMode', TLS_MODES) ??
      given.choice('ssl-mode', TLS_MODES) ??
      olderTlsMode(given, mariadb),
    tlsVersions: tlsVersionsIn(given),
    trustStore: store(given, 'trustCertificateKeyStore', 'trustStore', 'serverSslCert', 'ssl-ca'),
    keyStore: store(given, 'clientCertificateKeyStore', 'keyStore'),
    allowPublicKeyRetrieval: given.flag('allowPublicKeyRetrieval') ?? false,
    connectTimeoutMs: given.milliseconds('connectTimeout') ?? 10_000,
    queryTimeoutMs: given.milliseconds('socketTimeout') ?? 30_000,
    timeZone: timeZoneIn(given),
    zeroDates: given.choice('zeroDateTimeBehavior', zeroDates) ?? 'error',
    yearIsDate: given.flag('yearIsDateType') ?? true,
    keys: KEYS,
  };
}

/** Asked for TLS, MariaDB's driver checks the certificate unless told not to, and MySQL's only if told to. */
function olderTlsMode(given: UrlParameters, mariadb: boolean): TlsMode {
  const wanted = given.flag('useSSL') ?? given.flag('ssl');
  if (wanted === false) return 'disabled';
  if (mariadb && wanted) {
    if (given.flag('trustServerCertificate')) return 'required';
    return given.flag('disableSslHostnameVerification') ? 'verify_ca' : 'verify_identity';
  }
  if (given.flag('verifyServerCertificate')) return 'verify_ca';
  return given.flag('requireSSL') || given.flag('ssl') ? 'required' : 'preferred';
}

/** Older versions in the list are never offered. */
function tlsVersionsIn(given: UrlParameters): MysqlLogin['tlsVersions'] {
  const name = ['tlsVersions', 'enabledTLSProtocols', 'enabledSslProtocolSuites'].find((each) =>
    given.text(each),
  );
  if (!name) return undefined;
  const listed = given.text(name)?.split(/[,;\s]+/) ?? [];
  const [minVersion, maxVersion = minVersion] = ['TLSv1.2', 'TLSv1.3'].filter((each) =>
    listed.includes(each),
  );
  if (!minVersion || !maxVersion)
    throw new Error(`has a value of ${name} with neither TLSv1.2 nor TLSv1.3. Add one.`);
  return { minVersion, maxVersion };
}

function store(given: UrlParameters, mysqlStem: string, mariadbName: string, ...others: string[]): Store {
  const name = [mariadbName, ...others].find((each) => given.text(each)) ?? `${mysqlStem}Url`;
  return {
    file: given.text(name)?.replace(/^file:(?:\/\/)?(.*)/, (_url, path: string) => unescape(path)),
    password: given.text(`${mysqlStem}Password`, `${mariadbName}Password`),
    key: `${name} in connection.url`,
  };
}

function timeZoneIn(given: UrlParameters): TimeZone | undefined {
  const text = given.text('connectionTimeZone', 'serverTimezone', 'timezone');
  if (text === undefined || /^(local|server|auto|disabled?)$/i.test(text)) return undefined;
  // The + of an offset that was not percent-encoded has become a space.
  return parseTimeZone(text.replace(' ', '+'));
}
