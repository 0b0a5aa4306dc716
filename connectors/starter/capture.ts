import { createHash } from 'node:crypto';
import { FatalError, type RawConfig, settingsFrom, type SourceConnector } from '../../core/sdk/index.js';
import mysqlCapture from '../mysql-cdc/index.js';
import postgresCapture from '../postgres-cdc/index.js';
import type { DatabaseAddress } from '../sql/url.js';
import { patternOf, type Surveyed } from './survey.js';

const SILENT = { debug() {}, info() {}, warn() {}, warnOnce() {} };

type ServerAddress = Exclude<DatabaseAddress, { dialect: 'sqlite' }>;

/** A change-capture source for these tables. `connection` has the references to the passwords. */
export function captureConfig(
  name: string,
  address: ServerAddress,
  connection: RawConfig,
  tables: readonly Surveyed[],
): RawConfig {
  const secret = (key: string): string | undefined =>
    Object.entries(connection).find(
      ([given]) => given.toLowerCase().replace('certificatekey', '') === `connection.${key}`,
    )?.[1];
  const own =
    address.dialect === 'postgres'
      ? {
          'database.dbname': tables[0]?.database,
          'database.sslmode': address.tls.mode,
          'database.sslrootcert': address.tls.rootCertFile,
          'database.sslcert': address.tls.certFile,
          'database.sslkey': address.tls.keyFile,
          'database.sslpassword': secret('sslpassword'),
          'slot.name': `headrace_${name}`,
          'publication.name': `headrace_${name}`,
        }
      : {
          // Above the ids that people give to servers, and the same whenever this name is drafted.
          'database.server.id': String(
            1_000_000 + createHash('sha256').update(name).digest().readUIntBE(0, 3),
          ),
          'database.ssl.mode': address.tlsMode,
          'database.ssl.truststore': address.trustStore.file,
          'database.ssl.truststore.password': secret('truststorepassword'),
          'database.ssl.keystore': address.keyStore.file,
          'database.ssl.keystore.password': secret('keystorepassword') ?? secret('clientstorepassword'),
          'database.allowPublicKeyRetrieval': address.allowPublicKeyRetrieval ? 'true' : undefined,
        };
  const keys = {
    'connector.class': connectorFor(address).classes[0],
    'database.hostname': address.host,
    'database.port': String(address.port),
    'database.user': address.user,
    'database.password': secret('password'),
    ...own,
    'topic.prefix': name,
    'table.include.list': tables.map(patternOf).join(','),
  };
  return Object.fromEntries(
    Object.entries(keys).flatMap(([key, text]) => (text === undefined ? [] : [[key, text]])),
  );
}

/** What the server or the login lacks for that source, with its cure. */
export async function captureProblem(
  address: ServerAddress,
  config: RawConfig,
  signal: AbortSignal,
): Promise<string | undefined> {
  const connector = connectorFor(address);
  try {
    await connector.check?.(
      settingsFrom(connector.config, config),
      { connectorName: 'init', log: SILENT },
      signal,
    );
    return undefined;
  } catch (error) {
    if (error instanceof FatalError) return error.message;
    throw error;
  }
}

function connectorFor({ dialect }: ServerAddress): SourceConnector {
  return dialect === 'postgres' ? postgresCapture : mysqlCapture[0];
}
