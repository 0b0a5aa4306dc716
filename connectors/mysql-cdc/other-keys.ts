import type { Refusal } from '../../core/sdk/index.js';
import { all } from '../cdc/other-keys.js';

/** Debezium hands the JDBC driver any key under either prefix. */
function driverKeys<T>(keys: string, value: T): Record<string, T> {
  return all(keys.replace(/\S+/g, 'database.$& driver.$&'), value);
}

/** Keys of Debezium's MySQL and MariaDB connectors that have no meaning here. */
export const inertKeys: Readonly<Record<string, string>> = {
  ...all(
    'database.jdbc.driver database.protocol connector.adapter',
    'One driver serves MySQL and MariaDB, and finds out which it has reached.',
  ),
  ...all('database.dbname database.names', 'Name the databases in database.include.list.'),
  ...driverKeys(
    'connectionTimeZone serverTimezone forceConnectionTimeZoneToSession timezone',
    'A TIMESTAMP is always read in UTC, and a DATETIME as it is.',
  ),
  ...driverKeys(
    'characterEncoding characterSetResults useUnicode',
    "Text is read in each column's own character set.",
  ),
  ...driverKeys('tinyInt1isBit', 'TINYINT(1) is always carried as a number.'),
  ...driverKeys(
    'autoReconnect connectTimeout socketTimeout',
    'Use connect.timeout.ms and connect.keep.alive.interval.ms. A lost connection is always made again.',
  ),
  ...all('connect.keep.alive use.nongraceful.disconnect', 'A lost connection is always made again.'),
  ...all(
    'database.server.id.offset snapshot.new.tables',
    'A table is added with: headrace connectors snapshot NAME TABLE',
  ),
  ...all('gtid.new.channel.position', 'A new GTID source is always read from its start.'),
  ...all('gtid.ignore.on.recovery', 'GTIDs are used only when the file position cannot be.'),
  'min.row.count.to.stream.results': 'Rows are always streamed.',
  'binlog.buffer.size': 'Rows that were rolled back are always left out, in a transaction of any size.',
  ...all(
    'binlog.net.read.timeout binlog.net.write.timeout',
    'The server is told to wait for as long as the topics hold the connector up.',
  ),
  'ddl.parser.mode': 'There is one reader of DDL.',
  'unavailable.value.placeholder': 'The binlog holds every column of a row.',
  'internal.implementation': 'There is one implementation.',
};

/** Those that ask for something we cannot do. */
export const refusedKeys: Readonly<Record<string, Refusal>> = {
  'snapshot.minimal.locks': { why: 'Use snapshot.locking.mode=extended.', unless: ['true'] },
  'snapshot.events.as.inserts': {
    why: "A snapshot's events always have the operation r.",
    unless: ['false'],
  },
  ...driverKeys('useSSL useSsl requireSSL verifyServerCertificate', {
    why: 'Use database.ssl.mode.',
    unless: ['false'],
  }),
  ...driverKeys(
    'sslMode enabledTLSProtocols tlsVersions enabledSslProtocolSuites serverSslCert serverRSAPublicKeyFile trustCertificateKeyStore* clientCertificateKeyStore*',
    {
      why: 'Use database.ssl.mode, database.ssl.truststore and database.ssl.keystore.',
    },
  ),
};
