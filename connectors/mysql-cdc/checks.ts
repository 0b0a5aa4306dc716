import { type ConnectorContext, FatalError } from '../../core/sdk/index.js';
import { fullName, type TableId } from '../cdc/table.js';
import { listTables } from '../sql/mysql/catalog.js';
import { isDenied, serverName } from '../sql/mysql/errors.js';
import { quoteName, quoteTable } from '../sql/mysql/quote.js';
import { Dump } from './binlog/dump.js';
import type { Settings } from './config.js';
import { filterOf, Server } from './server.js';

const MANAGED =
  'On Amazon RDS or Aurora set it in the parameter group, on Cloud SQL as a database flag, and on Azure as a server parameter.';
const NO_BINLOG = `log_bin is OFF, so the server keeps no binlog. Add log_bin=binlog and server_id=1 under [mysqld] in my.cnf, and restart it. On Amazon RDS turn on automated backups, on Aurora set binlog_format=ROW in the cluster's parameter group, and on Cloud SQL turn on point-in-time recovery.`;

/** For `validate --connect`. */
export async function check(
  settings: Settings,
  context: ConnectorContext,
  signal: AbortSignal,
): Promise<void> {
  const done = new AbortController();
  try {
    const server = await Server.connect(settings, AbortSignal.any([signal, done.signal]));
    await checkServer(server, context);
    const filter = filterOf(settings);
    const tables = await listTables(server.control);
    filter.warnOfUnmatched(tables, context);
    await checkReadable(
      server,
      tables.filter((id) => filter.captures(id)),
    );
  } finally {
    done.abort();
  }
}

/** Throws one error that lists everything to put right. */
export async function checkServer(server: Server, { log }: ConnectorContext): Promise<void> {
  const { variables, settings } = server;
  const problems =
    variables.get('log_bin') === 'ON'
      ? [...settingProblems(server), ...(await accessProblems(server))]
      : [NO_BINLOG, ...settingProblems(server)];
  if (problems.length > 0)
    throw new FatalError(
      `${serverName(server.control.login)} is not ready for change capture.\n${problems.join('\n')}`,
    );

  const annotates = server.isMariadb ? 'binlog_annotate_row_events' : 'binlog_rows_query_log_events';
  if (settings['include.query'] && variables.get(annotates) !== 'ON')
    log.warn(`include.query has nothing to include until you run: ${assignment(server, annotates, 'ON')}`);
  if (
    (variables.get('log_replica_updates') ?? variables.get('log_slave_updates')) === 'OFF' &&
    (await isReplica(server))
  )
    log.warn(
      'The server is a replica that does not log what it replicates, so those changes are not captured. Start it with log_slave_updates=ON.',
    );
}

export async function checkReadable(server: Server, tables: readonly TableId[]): Promise<void> {
  for (const id of tables) {
    const table = quoteTable(id.namespace, id.name);
    if (await denies(server.control.query(`select * from ${table} limit 0`, `reading ${fullName(id)}`)))
      throw new FatalError(
        `The login may not read ${fullName(id)}. Run: ${await grant(server, 'SELECT', table)}`,
      );
  }
}

export async function grant(server: Server, privilege: string, on = '*.*'): Promise<string> {
  const account = await server.value('current_user()');
  const at = account.lastIndexOf('@');
  return `GRANT ${privilege} ON ${on} TO ${quoteName(account.slice(0, at))}@${quoteName(account.slice(at + 1))};`;
}

function assignment({ isMariadb, dialect }: Server, name: string, value: string): string {
  return `SET ${isMariadb || dialect.version < 80000 ? 'GLOBAL' : 'PERSIST'} ${name} = '${value}';`;
}

function settingProblems(server: Server): string[] {
  const needed = { binlog_format: 'ROW', binlog_row_image: 'FULL', binlog_row_value_options: '' };
  return Object.entries(needed).flatMap(([name, value]) => {
    const actual = server.variables.get(name) ?? value;
    if (actual === value) return [];
    return `${name} is ${actual}, so the binlog does not hold whole rows. Run: ${assignment(server, name, value)} Put it in my.cnf too, and have writers connect again. ${MANAGED}`;
  });
}

async function accessProblems(server: Server): Promise<string[]> {
  const problems = [];
  const isBlind = await denies(server.end());
  if (isBlind)
    problems.push(
      `The login may not see the binlog's position. Run: ${await grant(server, 'REPLICATION CLIENT')}`,
    );
  if (await denies(Dump.probe(server, isBlind ? { file: '', pos: 4 } : await server.end())))
    problems.push(`The login may not read the binlog. Run: ${await grant(server, 'REPLICATION SLAVE')}`);

  const id = String(server.settings['database.server.id']);
  const subject = server.isMariadb || server.dialect.version < 80022 ? 'slave hosts' : 'replicas';
  const replicas = await ifAllowed(server, `show ${subject}`);
  const owner =
    id === server.variables.get('server_id')
      ? "the server's own"
      : replicas.some(([other]) => other === id) && "a replica's";
  if (owner)
    problems.push(
      `The id ${id} is ${owner}. Give database.server.id a number that no server or other connector has.`,
    );
  return problems;
}

async function isReplica(server: Server): Promise<boolean> {
  const subject = server.isMariadb || server.dialect.version < 80022 ? 'slave' : 'replica';
  return (await ifAllowed(server, `show ${subject} status`)).length > 0;
}

/** No rows, for a login that may not ask. */
async function ifAllowed({ control }: Server, sql: string): Promise<readonly (readonly (string | null)[])[]> {
  const rows = control.query(sql, 'looking at replication');
  return (await denies(rows)) ? [] : rows;
}

async function denies(attempt: Promise<unknown>): Promise<boolean> {
  try {
    await attempt;
    return false;
  } catch (error) {
    if (isDenied(error)) return true;
    throw error;
  }
}
