import { once } from 'node:events';
import net from 'node:net';
import type { Broker } from '../broker/broker.js';
import { codeOf, type RawConfig, settingsFrom } from '../sdk/index.js';
import { Admission } from './access/admission.js';
import { addressReached } from './access/advertised.js';
import { tlsServerOf } from './access/tls.js';
import { wireConfig } from './config.js';
import { Connection } from './connection.js';
import { openListener } from './listener.js';

/** How often connections are checked against their time limits. */
const SWEEP_MS = 250;

export interface KafkaServerOptions {
  readonly host: string;
  /** 0 picks a free one. */
  readonly port: number;
  /** The worker's config. Keys that are not the port's are passed over. */
  readonly config: RawConfig;
}

export interface KafkaServer {
  readonly port: number;
  /** Drops every client, and waits for the requests under way. Call it before the broker is closed. */
  close(): Promise<void>;
}

export async function startKafkaServer(
  broker: Broker,
  { host, port, config }: KafkaServerOptions,
): Promise<KafkaServer> {
  const settings = settingsFrom(wireConfig, config);
  const listener = await openListener(broker, settings);
  const admission = new Admission(listener);
  const connections = new Set<Connection>();
  const serve = (socket: net.Socket): void => {
    const connection = new Connection(
      socket,
      listener,
      settings['advertised.listeners'] ?? addressReached(socket, host),
    );
    connections.add(connection);
    void connection.finished.then(() => connections.delete(connection));
  };

  const tls = await tlsServerOf(settings);
  tls?.on('secureConnection', serve).on('tlsClientError', (error, socket) => {
    const code = codeOf(error) ?? error.message;
    // A health check connects and leaves.
    if (code !== 'ECONNRESET') listener.warn(`A TLS handshake on the Kafka port failed: ${code}.`);
    socket.destroy();
  });
  const server = net.createServer({ noDelay: true, keepAlive: true }, (socket) => {
    if (!admission.admit(socket)) return;
    if (tls) tls.emit('connection', socket);
    else serve(socket);
  });
  await once(server.listen(port, host), 'listening');
  server.on('error', (error) =>
    listener.warn(`The Kafka port could not accept a connection: ${error.message}.`),
  );
  const sweeper = setInterval(() => connections.forEach((connection) => connection.checkTime()), SWEEP_MS);

  const address = server.address();
  return {
    port: typeof address === 'object' && address ? address.port : port,
    async close() {
      clearInterval(sweeper);
      server.close();
      for (const connection of connections) connection.close();
      admission.closeAll();
      await Promise.all([...connections].map(({ finished }) => finished));
    },
  };
}
