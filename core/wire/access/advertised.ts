import { isIP, type Socket } from 'node:net';
import type { Address } from '../context.js';

export interface Advertised extends Address {
  /** The listener's name, which by Kafka's custom is its security protocol. */
  readonly protocol: string | undefined;
}

export function parseAdvertised(text: string): Advertised {
  const [, name, bracketed, plain, digits] =
    /^(?:(\w+):\/\/)?(?:\[([\da-f:.]+)\]|([\w.-]+)):(\d+)$/i.exec(text) ?? [];
  const [host, port] = [bracketed ?? plain, Number(digits)];
  if (!host || port < 1 || port > 65_535) {
    throw new Error(`"${text}" is not one address, such as kafka.example.com:9092 or SSL://[::1]:9093.`);
  }
  if (host === '0.0.0.0' || host === '::')
    throw new Error(`No client can connect to ${host}. Name this machine.`);
  return { host, port, protocol: name?.toUpperCase() };
}

/** An IPv4 address as such, though it came through an IPv6 socket. */
export function plainAddress(address: string | undefined): string {
  return address?.replace(/^::ffff:(?=\d+\.)/, '') ?? '';
}

/** Where this client found us, which is right even when the port listens on every address. */
export function addressReached(socket: Socket, boundHost: string): Address {
  // The name that a TLS client asked for is the one that it will check the certificate against.
  const asked = 'servername' in socket && typeof socket.servername === 'string' ? socket.servername : '';
  return {
    host: asked || (isIP(boundHost) ? plainAddress(socket.localAddress) : boundHost),
    port: socket.localPort ?? 0,
  };
}
