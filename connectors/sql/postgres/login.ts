import type { ConnectionOptions } from 'node:tls';
import { Client, type ClientConfig } from 'pg';
import { FatalError } from '../../../core/sdk/index.js';
import { keysOf, type PostgresAddress } from './address.js';
import { classify, offersNoTls, serverName } from './errors.js';
import { tlsOptions } from './tls.js';

/** A replication connection takes the commands of logical replication as well as SQL. */
export type Purpose = 'sql' | 'replication';

/** A connected client. Its errors are classified. */
export async function logIn(
  address: PostgresAddress,
  signal: AbortSignal,
  purpose: Purpose = 'sql',
): Promise<Client> {
  try {
    return await attempt(address, purpose, await tlsOptions(address), signal).catch((error: unknown) => {
      const optional = address.tls.mode === 'prefer' || address.tls.mode === 'allow';
      if (optional && offersNoTls(error)) return attempt(address, purpose, false, signal);
      throw error;
    });
  } catch (error) {
    signal.throwIfAborted();
    throw classify(error, address, 'connecting');
  }
}

async function attempt(
  address: PostgresAddress,
  purpose: Purpose,
  ssl: ConnectionOptions | false,
  signal: AbortSignal,
): Promise<Client> {
  signal.throwIfAborted();
  const { host, port, database, user, password, options } = address;
  const config: ClientConfig & { replication?: string } = {
    host,
    port,
    database,
    user,
    options,
    ssl,
    password() {
      if (password !== undefined) return password;
      throw new FatalError(`${serverName(address)} asks for a password. Set ${keysOf(address).password}.`);
    },
    application_name: address.applicationName,
    connectionTimeoutMillis: address.connectTimeoutMs,
    keepAlive: true,
    keepAliveInitialDelayMillis: 30_000,
    replication: purpose === 'replication' ? 'database' : undefined,
  };
  const client = new Client(config);
  // The running statement, or else the next one, gets the same error.
  client.on('error', () => undefined);
  const hangUp = (): void => void client.connection.stream.destroy();
  signal.addEventListener('abort', hangUp);
  try {
    await client.connect();
    return client;
  } catch (error) {
    hangUp();
    throw error;
  } finally {
    signal.removeEventListener('abort', hangUp);
  }
}
