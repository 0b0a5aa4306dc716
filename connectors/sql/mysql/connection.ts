import net from 'node:net';
import mysql, { type Connection, type RowDataPacket, type SslOptions } from 'mysql2';
import { codeOf } from '../../../core/sdk/index.js';
import { classify } from './errors.js';
import { Exchange, type Request } from './exchange.js';
import { type MysqlLogin, tlsOptions } from './login.js';

export type TextRow = readonly (string | null)[];

const KEEP_ALIVE_MS = 30_000;

/** One session. Every error that it throws is classified, and the signal closes it. */
export class MysqlConnection {
  readonly #socket: net.Socket;
  readonly #driver: Connection;
  readonly #signal: AbortSignal;
  #exchange: Exchange | undefined;
  #failure: Error | undefined;

  static async open(login: MysqlLogin, signal: AbortSignal): Promise<MysqlConnection> {
    try {
      return await new MysqlConnection(login, await tlsOptions(login), signal).#logIn();
    } catch (error) {
      if (login.tlsMode !== 'preferred' || codeOf(error) !== 'HANDSHAKE_NO_SSL_SUPPORT')
        throw classify(error, login, 'logging in');
      return MysqlConnection.open({ ...login, tlsMode: 'disabled' }, signal);
    }
  }

  private constructor(
    readonly login: MysqlLogin,
    ssl: SslOptions | undefined,
    signal: AbortSignal,
  ) {
    signal.throwIfAborted();
    const { host, port, user, password, allowPublicKeyRetrieval, connectTimeoutMs } = login;
    const keepAlive = { keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MS };
    // Given an IP address, mysql2 names no host to TLS, which would then check the certificate against localhost.
    this.#socket = Object.assign(net.connect({ host, port, noDelay: true, ...keepAlive }), { _host: host });
    this.#driver = mysql.createConnection({
      ...{ host, port, user, password, ssl, allowPublicKeyRetrieval },
      stream: this.#socket,
      connectTimeout: connectTimeoutMs,
      charset: 'utf8mb4_general_ci',
      flags: ['-LOCAL_FILES'],
      rowsAsArray: true,
      typeCast: (field) => field.string('utf8'),
    });
    this.#driver.on('error', (error: Error) => this.#fail(error));
    this.#signal = signal;
    signal.addEventListener('abort', this.close);
  }

  /** For a statement with a small result. `doing` reads as "listing the tables". */
  query(sql: string, doing: string): Promise<TextRow[]> {
    return new Promise((resolve, reject) => {
      if (this.#failure) return reject(classify(this.#failure, this.login, doing));
      const timeout = this.login.queryTimeoutMs || undefined;
      this.#driver.query<RowDataPacket[][]>({ sql, timeout }, (error, result) => {
        if (error?.code === 'PROTOCOL_SEQUENCE_TIMEOUT') this.close();
        if (error) return reject(classify(error, this.login, doing));
        const rows: unknown[] = Array.isArray(result) ? result : [];
        resolve(
          rows
            .filter(Array.isArray)
            .map((row) => row.map((cell) => (typeof cell === 'string' ? cell : null))),
        );
      });
    });
  }

  /** The first row of a result, or no values where there is none. */
  async first(sql: string, doing: string): Promise<TextRow> {
    return (await this.query(sql, doing))[0] ?? [];
  }

  exchange(request: Request, doing: string): Exchange {
    const explain = (cause: unknown): Error => classify(cause, this.login, doing);
    if (this.#failure) throw explain(this.#failure);
    return (this.#exchange = new Exchange(this.#driver, request, explain));
  }

  /** For a command that has no reply. */
  tell(payload: Buffer): void {
    if (!this.#failure) this.exchange({ payload, isLast: undefined, silenceMs: 0 }, 'ending a statement');
  }

  readonly close = (): void => {
    this.#signal.removeEventListener('abort', this.close);
    const error = new Error('the connection was closed');
    this.#fail(error);
    // With an error, so that the driver fails whatever waits for a reply.
    this.#socket.destroy(error);
  };

  #fail(error: Error): void {
    this.#failure ??= error;
    this.#exchange?.onResult(error);
  }

  #logIn(): Promise<this> {
    return new Promise((resolve, reject) => {
      this.#driver.connect((error) => {
        if (!error) return resolve(this);
        this.close();
        reject(error);
      });
    });
  }
}
