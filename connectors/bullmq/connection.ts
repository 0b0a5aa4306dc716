import { isIP } from 'node:net';
import { Redis } from 'ioredis';
import { tlsOptionsFrom, type TlsOptions } from '../../core/sdk/index.js';
import type { RedisAddress } from './address.js';
import type { RedisSettings } from './config.js';
import { connectionError, isReply, replyError } from './errors.js';

const ANSWER_WITHIN_MS = 30_000;
/** Keeps the server's idle timeout away, and finds a peer that has gone without a word. */
const PING_EVERY_MS = 10_000;

/**
 * One socket, which never reconnects or sends a command twice. The server that answers next may have lost
 * writes, so the task must start again and see what it holds.
 */
export class Connection {
  readonly redis: Redis;
  readonly #server: string;
  readonly #pings: NodeJS.Timeout;
  #socketError: unknown;

  private constructor({ host, port, isSecure }: RedisAddress, tls: TlsOptions) {
    this.#server = `Redis at ${host}:${port}`;
    this.redis = new Redis({
      host,
      port,
      ...(isSecure && { tls: { ...tls, ...(isIP(host) === 0 && { servername: host }) } }),
      protocol: 2,
      lazyConnect: true,
      retryStrategy: () => null,
      enableOfflineQueue: false,
      enableReadyCheck: false,
      disableClientInfo: true,
      socketTimeout: ANSWER_WITHIN_MS,
      disconnectTimeout: 100,
    });
    // Each of BullMQ's objects adds its listeners to the client.
    this.redis.setMaxListeners(0);
    this.redis.on('error', (error) => (this.#socketError ??= error));
    this.#pings = setInterval(() => void this.redis.ping().catch(() => undefined), PING_EVERY_MS).unref();
  }

  static async open(settings: RedisSettings, signal?: AbortSignal): Promise<Connection> {
    const address = settings['redis.url'];
    const username = settings['redis.username'] ?? address.username;
    const password = settings['redis.password'] ?? address.password;
    const connection = new Connection(address, await tlsOptionsFrom(settings, 'redis.'));
    const { redis } = connection;
    // Left to ioredis, a refused SELECT would be passed over, and the jobs would go to database 0.
    await connection.setUp(async () => {
      await redis.connect();
      if (username !== undefined) await redis.auth(username, password ?? '');
      else if (password !== undefined) await redis.auth(password);
      await (address.database === 0 ? redis.ping() : redis.select(address.database));
    }, signal);
    return connection;
  }

  /** Runs commands, and classifies what they throw. The signal ends the connection. */
  async run<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    signal?.throwIfAborted();
    signal?.addEventListener('abort', this.close);
    try {
      return await work();
    } catch (error) {
      signal?.throwIfAborted();
      if (isReply(error)) throw replyError(this.#server, error);
      const isOpen = this.redis.status === 'ready' && this.redis.stream.writable;
      throw isOpen ? error : connectionError(this.#server, this.#socketError ?? error);
    } finally {
      signal?.removeEventListener('abort', this.close);
    }
  }

  /** As `run`, before there is a task to close the connection after a failure. */
  async setUp<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    try {
      return await this.run(work, signal);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  readonly close = (): void => {
    clearInterval(this.#pings);
    if (this.redis.status !== 'end') this.redis.disconnect();
  };
}
