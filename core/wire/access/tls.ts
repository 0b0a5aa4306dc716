import tls from 'node:tls';
import { FatalError, identityFrom, messageOf } from '../../sdk/index.js';
import type { WireSettings } from '../config.js';

/** A server that does not listen: it takes sockets as 'connection' events. Undefined where TLS is off. */
export async function tlsServerOf(settings: WireSettings): Promise<tls.Server | undefined> {
  try {
    const identity = await identityFrom(settings, { keyFile: settings['ssl.key.location'] });
    const handshakeTimeout = settings['connection.login.timeout.ms'];
    return identity && tls.createServer({ ...identity, minVersion: 'TLSv1.2', handshakeTimeout });
  } catch (cause) {
    throw new FatalError(`The Kafka port needs a certificate and its private key: ${messageOf(cause)}`, {
      cause,
    });
  }
}
