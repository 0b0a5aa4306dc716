import type { ConnectorContext } from '../../../core/sdk/index.js';
import { TableFilter } from '../../cdc/filters.js';
import type { PostgresConnection } from '../../sql/postgres/connection.js';
import type { Settings } from '../config.js';
import { openSql, selectOne } from './session.js';

export interface ServerFacts {
  /** Such as 150004. */
  readonly version: number;
  readonly isStandby: boolean;
  readonly walLevel: string;
  readonly role: string;
  readonly isSuperuser: boolean;
  readonly mayReplicate: boolean;
  /** The decimal places of money, which follow the server's locale. */
  readonly moneyScale: number;
  readonly hasSynchronousStandbys: boolean;
}

/** The captured database, as every part of the connector needs it. */
export interface Source<C extends ConnectorContext = ConnectorContext> {
  readonly settings: Settings;
  readonly context: C;
  readonly signal: AbortSignal;
  readonly filter: TableFilter;
  readonly sql: PostgresConnection;
  readonly server: ServerFacts;
}

/** The caller closes `sql`. */
export async function openSource<C extends ConnectorContext>(
  settings: Settings,
  context: C,
  signal: AbortSignal,
): Promise<Source<C>> {
  const filter = new TableFilter(settings, {
    key: 'schema',
    include: settings['schema.include.list'],
    exclude: settings['schema.exclude.list'],
    isBuiltIn: (name) => name === 'information_schema' || name.startsWith('pg_'),
  });
  const sql = await openSql(settings, signal);
  try {
    return { settings, context, signal, filter, sql, server: await readServerFacts(sql) };
  } catch (error) {
    sql.close();
    throw error;
  }
}

/** Amazon grants replication through a role of its own. */
async function readServerFacts(sql: PostgresConnection): Promise<ServerFacts> {
  const facts = await selectOne(
    sql,
    `select current_setting('server_version_num') as version, pg_is_in_recovery() as standby,
       current_setting('wal_level') as wal_level, rolname, rolsuper,
       rolsuper or rolreplication or exists (
         select from pg_roles r where r.rolname in ('rds_replication', 'rds_superuser') and pg_has_role(r.oid, 'member')
       ) as replicates,
       scale(0::money::numeric) as money_scale, current_setting('synchronous_standby_names') <> '' as synchronous
     from pg_roles where rolname = session_user`,
    "reading the server's settings",
  );
  return {
    version: Number(facts.version),
    isStandby: facts.standby === 't',
    walLevel: facts.wal_level ?? '',
    role: facts.rolname ?? '',
    isSuperuser: facts.rolsuper === 't',
    mayReplicate: facts.replicates === 't',
    moneyScale: Number(facts.money_scale),
    hasSynchronousStandbys: facts.synchronous === 't',
  };
}
