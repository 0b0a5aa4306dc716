import { FatalError, sleep } from '../../../core/sdk/index.js';
import type { PostgresConnection } from '../../sql/postgres/connection.js';
import { stateOf } from '../../sql/postgres/errors.js';
import { quoteName, quoteText } from '../../sql/postgres/quote.js';
import { type Lsn, parseLsn } from '../lsn.js';
import { factsOf, selectOne } from './session.js';
import type { Source } from './source.js';

const RELEASE_TRIES = 50;

export interface Slot {
  /** Undefined while the slot is still being made. */
  readonly confirmed: Lsn | undefined;
  /** The oldest WAL that it keeps. */
  readonly restart: Lsn | undefined;
  /** Why the server gave it up, if it has. */
  readonly invalidation: string | undefined;
  readonly isFailover: boolean;
  /** A standby's copy, which cannot be read until the standby is promoted. */
  readonly isCopy: boolean;
  readonly xmin: number | undefined;
}

/** Throws for a slot of that name that is not one for this connector. */
export async function readSlot({ sql, settings, server }: Source): Promise<Slot | undefined> {
  const name = settings['slot.name'];
  const facts = await selectOne(
    sql,
    `select * from pg_replication_slots where slot_name = ${quoteText(name)}`,
    'reading the slot',
  );
  if (facts.slot_name === undefined) return undefined;
  if (facts.database !== settings['database.dbname']) {
    const owner = facts.database === undefined ? 'physical replication' : `database "${facts.database}"`;
    throw new FatalError(`The slot "${name}" belongs to ${owner}. Choose another slot.name.`);
  }
  if (facts.plugin !== 'pgoutput') {
    throw new FatalError(
      `The slot "${name}" was made for the plugin ${facts.plugin}, and only pgoutput is read. Choose another slot.name, ` +
        `or drop it: SELECT pg_drop_replication_slot('${name}');`,
    );
  }
  const lsn = (text: string | undefined): Lsn | undefined =>
    text === undefined ? undefined : parseLsn(text);
  const isLost = facts.wal_status === 'lost' || facts.conflicting === 't';
  return {
    confirmed: lsn(facts.confirmed_flush_lsn),
    restart: lsn(facts.restart_lsn),
    invalidation: facts.invalidation_reason ?? (isLost ? 'wal_removed' : undefined),
    isFailover: facts.failover === 't',
    isCopy: facts.synced === 't' && server.isStandby,
    xmin: facts.catalog_xmin === undefined ? undefined : Number(facts.catalog_xmin),
  };
}

export function wantsFailover({ settings, server }: Source): boolean {
  return settings['slot.failover'] && server.version >= 170_000 && !server.isStandby;
}

/** The snapshot sees just what commits before `start`. It can be imported until `replication` runs another command. */
export async function createSlot(
  source: Source,
  replication: PostgresConnection,
): Promise<{ start: Lsn; snapshot: string | undefined }> {
  const name = source.settings['slot.name'];
  const options = wantsFailover(source) ? "(SNAPSHOT 'export', FAILOVER)" : 'EXPORT_SNAPSHOT';
  const command = `CREATE_REPLICATION_SLOT ${quoteName(name)} LOGICAL pgoutput ${options}`;
  const [made] = factsOf(await replication.command(command, 'making the slot'));
  source.context.log.info(`Made the replication slot "${name}".`);
  return { start: parseLsn(made?.consistent_point ?? ''), snapshot: made?.snapshot_name };
}

export async function enableFailover({ settings }: Source, replication: PostgresConnection): Promise<void> {
  await replication.command(
    `ALTER_REPLICATION_SLOT ${quoteName(settings['slot.name'])} (FAILOVER)`,
    'applying slot.failover',
  );
}

/** The server takes a moment to notice that a slot's reader has gone. */
export async function dropSlot(source: Source): Promise<void> {
  const name = source.settings['slot.name'];
  if (!(await readSlot(source))) return;
  for (let tries = 1; ; tries++) {
    try {
      await source.sql.query(`select pg_drop_replication_slot(${quoteText(name)})`, 'dropping the slot');
      return source.context.log.info(`Dropped the replication slot "${name}".`);
    } catch (error) {
      if (stateOf(error) !== '55006' || tries === RELEASE_TRIES) throw error;
      await sleep(100, source.signal);
    }
  }
}
