import type { SslOptions } from 'mysql2';
import { readKeyStore, readTrustStore } from '../../../core/sdk/index.js';

export type TlsMode = 'disabled' | 'preferred' | 'required' | 'verify_ca' | 'verify_identity';

export interface Store {
  readonly file: string | undefined;
  readonly password: string | undefined;
  /** The setting that names the file. */
  readonly key: string;
}

export interface MysqlLogin {
  readonly host: string;
  readonly port: number;
  readonly user: string;
  readonly password: string | undefined;
  readonly tlsMode: TlsMode;
  readonly tlsVersions?: { readonly minVersion: string; readonly maxVersion: string };
  readonly trustStore: Store;
  readonly keyStore: Store;
  readonly allowPublicKeyRetrieval: boolean;
  readonly connectTimeoutMs: number;
  /** How long the server may say nothing in reply to a statement. 0 is no limit. */
  readonly queryTimeoutMs: number;
  /** What messages call the settings, since each connector has its own names for them. */
  readonly keys: Readonly<Record<'address' | 'login' | 'tls' | 'publicKey', string>>;
}

/** As in MySQL's own clients, only the two verify modes check the server's certificate. */
export async function tlsOptions({
  tlsMode,
  tlsVersions,
  trustStore,
  keyStore,
}: MysqlLogin): Promise<SslOptions | undefined> {
  if (tlsMode === 'disabled') return undefined;
  return {
    rejectUnauthorized: tlsMode === 'verify_ca' || tlsMode === 'verify_identity',
    verifyIdentity: tlsMode === 'verify_identity',
    ...tlsVersions,
    ...(trustStore.file && {
      ca: await readTrustStore(trustStore.file, trustStore.password, trustStore.key),
    }),
    ...(keyStore.file && (await readKeyStore(keyStore.file, keyStore.password, keyStore.key))),
  };
}
