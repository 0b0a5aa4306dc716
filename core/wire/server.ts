import { once } from 'node:events';
import net from 'node:net';
import type { Broker } from '../broker/broker.js';
import { type RawConfig, settingsFrom } from '../sdk/index.js';
import { APIS } from './apis/index.js';
import { wireConfig } from './config.js';
import { Connection } from './connection.js';
import type { Listener } from './context.js';
import { MemoryPool } from './memory-pool.js';

const RESPONSE_MEMORY_BYTES = 128 * 2 ** 20;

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
  const listener: Listener = {
    broker,
    settings,
    apis: new Map(APIS.map((api) => [api.key, api])),
    requestMemory: new MemoryPool(settings['queued.max.request.bytes']),
    responseMemory: new MemoryPool(RESPONSE_MEMORY_BYTES),
  };
  const connections = new Set<Connection>();
  const server = net.createServer({ noDelay: true, keepAlive: true }, (socket) => {
    const connection = new Connection(socket, listener, { host, port: socket.localPort ?? port });
    connections.add(connection);
    void connection.finished.then(() => connections.delete(connection));
  });
  await once(server.listen(port, host), 'listening');
  const address = server.address();
  return {
    port: typeof address === 'object' && address ? address.port : port,
    async close() {
      server.close();
      for (const connection of connections) connection.close();
      await Promise.all([...connections].map(({ finished }) => finished));
    },
  };
}
