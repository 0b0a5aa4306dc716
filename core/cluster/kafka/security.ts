import type { SASLOptions } from 'kafkajs';
import { type TlsOptions, tlsOptionsFrom } from '../../sdk/index.js';
import { type ConnectionSettings, loginIn } from './settings.js';

export interface Security {
  readonly tls: TlsOptions | undefined;
  readonly sasl: SASLOptions | undefined;
}

function saslOf(settings: ConnectionSettings): SASLOptions | undefined {
  const login = loginIn(settings['sasl.jaas.config']);
  if (!login || !settings['security.protocol'].startsWith('SASL')) return undefined;
  if (settings['sasl.mechanism'] === 'PLAIN') return { mechanism: 'plain', ...login };
  return settings['sasl.mechanism'] === 'SCRAM-SHA-256'
    ? { mechanism: 'scram-sha-256', ...login }
    : { mechanism: 'scram-sha-512', ...login };
}

/** Reads the key stores. */
export async function securityOf(settings: ConnectionSettings): Promise<Security> {
  const hasTls = settings['security.protocol'].endsWith('SSL');
  return { tls: hasTls ? await tlsOptionsFrom(settings, '') : undefined, sasl: saslOf(settings) };
}
