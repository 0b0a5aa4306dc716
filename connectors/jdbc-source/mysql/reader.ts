import { TransientError } from '../../../core/sdk/index.js';
import type { Cell } from '../../sql/cell.js';
import type { MysqlAddress } from '../../sql/mysql/address.js';
import { cellDecoder } from '../../sql/mysql/cells.js';
import { MysqlConnection } from '../../sql/mysql/connection.js';
import { describeQuery, type DescribedColumn } from '../../sql/mysql/describe.js';
import { serverName } from '../../sql/mysql/errors.js';
import { streamResult, type ResultPage } from '../../sql/mysql/result-set.js';
import { sessionSetup, SETTING_UP } from '../../sql/mysql/session.js';
import type { Ask } from '../../sql/table.js';
import type { Settings } from '../config.js';

/** Starts every statement of this source. They only read, so no poll waits for another's. */
export const READER_MARK = '/* headrace-jdbc-source */';

/** A read lasts as long as its reader takes, and a rest as long as the schedule says. No limit may cut rows off. */
const UNLIMITED = `set net_write_timeout = 86400, wait_timeout = 2147483, sql_select_limit = 18446744073709551615
  /*!50708 , max_execution_time = 0 */ /*M!100101 , max_statement_time = 0 */`;

/** A read-only session that tells a silent server from a busy one. One call at a time. */
export class MysqlReader {
  readonly #connection: MysqlConnection;
  readonly #address: MysqlAddress;
  readonly #signal: AbortSignal;
  #id = 0;

  static async open(address: MysqlAddress, settings: Settings, signal: AbortSignal): Promise<MysqlReader> {
    const setup = sessionSetup(address);
    // The connection's own limit would also end a query that is only slow.
    const connection = await MysqlConnection.open({ ...address, queryTimeoutMs: 0 }, signal);
    const reader = new MysqlReader(connection, address, signal);
    const mode = settings['transaction.isolation.mode'];
    const level = (mode === 'DEFAULT' ? 'READ_COMMITTED' : mode).replace('_', ' ');
    try {
      for (const sql of [...setup, UNLIMITED, `set session transaction isolation level ${level}, read only`])
        await reader.ask(sql, SETTING_UP);
      reader.#id = Number((await reader.ask('select connection_id()', SETTING_UP))[0]?.[0]);
      return reader;
    } catch (error) {
      reader.close();
      throw error;
    }
  }

  private constructor(connection: MysqlConnection, address: MysqlAddress, signal: AbortSignal) {
    this.#connection = connection;
    this.#address = address;
    this.#signal = signal;
  }

  readonly ask: Ask = (sql, doing) =>
    this.#watched(this.#connection.query(`${READER_MARK} ${sql}`, doing), doing);

  describe(sql: string, doing: string): Promise<DescribedColumn[]> {
    return this.#watched(describeQuery(this.#connection, `${READER_MARK} ${sql}`, doing), doing);
  }

  /** Leaving early closes the connection, since nothing else stops a result. */
  async *pages(sql: string, doing: string): AsyncGenerator<ResultPage> {
    const pages = streamResult(this.#connection, `${READER_MARK} ${sql}`, doing);
    let ended = false;
    try {
      while (!ended) {
        const page = await this.#watched(pages.next(), doing);
        if (page.done) return;
        ended = page.value.isLast;
        yield page.value;
      }
    } finally {
      if (!ended) this.close();
    }
  }

  /** For a query of at most one row. */
  async row(sql: string, doing: string): Promise<(Cell | null)[] | undefined> {
    let found: (Cell | null)[] | undefined;
    for await (const { columns, rows } of this.pages(sql, doing))
      found ??= rows[0] && cellDecoder(columns)(rows[0]);
    return found;
  }

  close(): void {
    this.#connection.close();
  }

  async #watched<T>(answer: Promise<T>, doing: string): Promise<T> {
    const { queryTimeoutMs } = this.#address;
    const answered = answer.then(
      () => true,
      () => true,
    );
    const answeredWithin = (ms: number): Promise<boolean> =>
      new Promise((resolve) => {
        // If this thread was busy, the timer fires before the socket is read: give the socket its turn first.
        const timer = setTimeout(() => setImmediate(resolve, false), ms);
        void answered.then(() => resolve(true)).finally(() => clearTimeout(timer));
      });
    while (!(await answeredWithin(queryTimeoutMs))) {
      if ((await this.#serverIsWorking()) || (await answeredWithin(1))) continue;
      this.close();
      throw new TransientError(
        `${serverName(this.#address)}, ${doing}: no answer for ${queryTimeoutMs / 1000} s. ` +
          'Check the server and the network, or raise socketTimeout in connection.url.',
      );
    }
    return answer;
  }

  /** A long sort is as silent as a dead link. A second connection can tell them apart. */
  async #serverIsWorking(): Promise<boolean> {
    let probe: MysqlConnection | undefined;
    try {
      probe = await MysqlConnection.open(
        { ...this.#address, connectTimeoutMs: this.#address.queryTimeoutMs },
        this.#signal,
      );
      const sql = `select 1 from information_schema.processlist where id = ${this.#id} and command <> 'Sleep'
        and coalesce(state, '') not in ('Sending to client', 'Writing to net')`;
      return (await probe.query(sql, 'checking on a query')).length > 0;
    } catch {
      return false;
    } finally {
      probe?.close();
    }
  }
}
