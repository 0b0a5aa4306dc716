import { FatalError } from '../../core/sdk/index.js';
import { TableFilter } from '../cdc/filters.js';
import { isBuiltInDatabase, readVariables } from '../sql/mysql/catalog.js';
import { Charsets } from '../sql/mysql/charsets.js';
import { MysqlConnection } from '../sql/mysql/connection.js';
import type { MysqlLogin, TlsMode } from '../sql/mysql/login.js';
import type { Place } from './binlog/event.js';
import { type GtidSet, parseGtids } from './binlog/gtids.js';
import type { Settings } from './config.js';
import type { Dialect } from './ddl/tokens.js';

const TLS_MODES: Readonly<Record<Settings['database.ssl.mode'], TlsMode>> = {
  ...{
    disabled: 'disabled',
    preferred: 'preferred',
    required: 'required',
    verify_ca: 'verify_ca',
    verify_identity: 'verify_identity',
  },
  ...{ disable: 'disabled', trust: 'required', 'verify-ca': 'verify_ca', 'verify-full': 'verify_identity' },
};

const VARIABLES =
  `version server_id server_uuid gtid_mode sql_mode lower_case_table_names explicit_defaults_for_timestamp
  character_set_server collation_server log_bin binlog_format binlog_row_image binlog_row_value_options
  binlog_rows_query_log_events binlog_annotate_row_events log_slave_updates log_replica_updates
  max_execution_time max_statement_time`.split(/\s+/);

/** The parts of sql_mode that decide how a user's SQL reads. The others would change what a query returns. */
const KEPT_MODES = ['ANSI_QUOTES', 'PIPES_AS_CONCAT', 'NO_BACKSLASH_ESCAPES'];
/** The most that every platform's server allows. */
const PATIENCE_SECONDS = 2_147_483;

export function loginOf(settings: Settings): MysqlLogin {
  const store = (key: `database.ssl.${'trust' | 'key'}store`): MysqlLogin['keyStore'] => ({
    key,
    file: settings[key],
    password: settings[`${key}.password`],
  });
  return {
    host: settings['database.hostname'].replace(/^\[(.*)\]$/, '$1'),
    port: settings['database.port'],
    user: settings['database.user'],
    password: settings['database.password'],
    tlsMode: TLS_MODES[settings['database.ssl.mode']],
    trustStore: store('database.ssl.truststore'),
    keyStore: store('database.ssl.keystore'),
    allowPublicKeyRetrieval: settings['database.allowPublicKeyRetrieval'],
    connectTimeoutMs: settings['connect.timeout.ms'],
    queryTimeoutMs: settings['database.query.timeout.ms'],
    keys: {
      address: 'database.hostname and database.port',
      login: 'database.user and database.password',
      tls: 'database.ssl.mode, database.ssl.truststore and database.ssl.keystore',
      publicKey: 'database.allowPublicKeyRetrieval',
    },
  };
}

export function filterOf(settings: Settings): TableFilter {
  const { 'database.include.list': include, 'database.exclude.list': exclude } = settings;
  return new TableFilter(settings, { key: 'database', include, exclude, isBuiltIn: isBuiltInDatabase });
}

/** The server that a task has reached. The signal closes every connection to it. */
export class Server {
  readonly isMariadb: boolean;
  /** Tells this server from another that the same address may lead to later. */
  readonly identity: string;
  readonly usesGtids: boolean;
  /** Whether names of tables that differ only in letter case are one name. */
  readonly ignoresCase: boolean;
  /** How this connector's own sessions read and write SQL. */
  readonly dialect: Dialect;
  readonly #signal: AbortSignal;

  static async connect(settings: Settings, signal: AbortSignal): Promise<Server> {
    const control = await MysqlConnection.open(loginOf(settings), signal);
    const server = new Server(
      settings,
      control,
      await readVariables(control, VARIABLES),
      await Charsets.of(control),
      signal,
    );
    await server.#prepare(control);
    return server;
  }

  private constructor(
    readonly settings: Settings,
    /** For short statements, one at a time. */
    readonly control: MysqlConnection,
    readonly variables: ReadonlyMap<string, string>,
    readonly charsets: Charsets,
    signal: AbortSignal,
  ) {
    const version = variables.get('version') ?? '';
    const [major = 0, minor = 0, patch = 0] = version.split('.').map((part) => parseInt(part));
    this.isMariadb = /mariadb/i.test(version);
    this.identity = variables.get('server_uuid') ?? `server_id ${variables.get('server_id')}`;
    this.usesGtids = this.isMariadb || variables.get('gtid_mode') === 'ON';
    this.ignoresCase = variables.get('lower_case_table_names') !== '0';
    this.dialect = {
      isMariadb: this.isMariadb,
      version: major * 10_000 + minor * 100 + patch,
      lowerCaseNames: variables.get('lower_case_table_names') === '1',
      charsetWidth: (name) => charsets.width(name),
      ansiQuotes: this.#modes().includes('ANSI_QUOTES'),
      backslashEscapes: true,
      realAsFloat: false,
      explicitTimestamps: variables.get('explicit_defaults_for_timestamp') !== 'OFF',
    };
    this.#signal = signal;
  }

  /** The caller closes it. */
  async session(): Promise<MysqlConnection> {
    const connection = await MysqlConnection.open(this.control.login, this.#signal);
    await this.#prepare(connection);
    return connection;
  }

  /** Where the next transaction will be written. */
  async end(connection = this.control): Promise<Place> {
    const subject = !this.isMariadb && this.dialect.version >= 80200 ? 'binary log' : 'master';
    const [file, pos] = await connection.first(`show ${subject} status`, 'finding the end of the binlog');
    if (!file) throw new FatalError('The server keeps no binlog. Start it with log_bin.');
    return { file, pos: Number(pos) };
  }

  /** The end of each file that the server still has, oldest first. */
  async files(): Promise<Place[]> {
    const rows = await this.control.query('show binary logs', 'listing the binlog files');
    return rows.map(([file, size]) => ({ file: file ?? '', pos: Number(size) }));
  }

  async value(expression: string, connection = this.control): Promise<string> {
    return (await connection.first(`select ${expression}`, "reading the server's state"))[0] ?? '';
  }

  /** Undefined where the expression is null. */
  async gtids(expression: string, connection = this.control): Promise<GtidSet | undefined> {
    const [text] = await connection.first(`select ${expression}`, "reading the server's GTIDs");
    return typeof text === 'string' ? parseGtids(text, this.isMariadb) : undefined;
  }

  #modes(): string[] {
    return KEPT_MODES.filter((mode) => this.variables.get('sql_mode')?.split(',').includes(mode));
  }

  async #prepare(connection: MysqlConnection): Promise<void> {
    const own = this.settings['database.initial.statements']?.match(/(?:;;|[^;])+/g) ?? [];
    for (const statement of own.filter((each) => each.trim() !== ''))
      await connection.query(statement.replaceAll(';;', ';'), 'running database.initial.statements');
    const limits = ['max_execution_time', 'max_statement_time'].filter((name) => this.variables.has(name));
    const values = [
      `names utf8mb4, time_zone = '+00:00', sql_mode = '${this.#modes().join()}', autocommit = 1`,
      'sql_quote_show_create = 1, sql_select_limit = 18446744073709551615, max_sort_length = 4096',
      `wait_timeout = ${PATIENCE_SECONDS}, net_write_timeout = ${PATIENCE_SECONDS}`,
      ...limits.map((name) => `${name} = 0`),
    ];
    await connection.query(`set ${values.join()}`, 'setting up the session');
    await connection.query(
      'set session transaction isolation level repeatable read',
      'setting up the session',
    );
  }
}
