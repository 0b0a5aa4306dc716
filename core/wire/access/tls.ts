import fs from 'node:fs/promises';
import tls from 'node:tls';
import { FatalError, messageOf } from '../../sdk/index.js';
import type { WireSettings } from '../config.js';

/** A server that does not listen: it takes sockets as 'connection' events. Undefined where TLS is off. */
export async function tlsServerOf(settings: WireSettings): Promise<tls.Server | undefined> {
  const chainFile = settings['ssl.keystore.location'];
  if (chainFile === undefined) return undefined;
  try {
    return tls.createServer({
      cert: await fs.readFile(chainFile),
      key: await fs.readFile(settings['ssl.key.location'] ?? chainFile),
      passphrase: settings['ssl.key.password'],
      minVersion: 'TLSv1.2',
      handshakeTimeout: settings['connection.login.timeout.ms'],
    });
  } catch (error) {
    const keys = 'ssl.keystore.location, ssl.key.location, ssl.key.password';
    throw new FatalError(
      `The Kafka port needs a PEM certificate and its private key: ${messageOf(error)} (${keys})`,
    );
  }
}
