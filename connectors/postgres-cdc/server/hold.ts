import type { UpstreamHold } from '../../../core/sdk/index.js';
import { quoteText } from '../../sql/postgres/quote.js';
import { selectOne } from './session.js';
import type { Source } from './source.js';

const MIB = 2 ** 20;

/** Undefined while there is no slot, or once it has been lost. */
export async function readHold({ sql, settings, server }: Source): Promise<UpstreamHold | undefined> {
  const name = settings['slot.name'];
  const end = server.isStandby ? 'pg_last_wal_replay_lsn()' : 'pg_current_wal_lsn()';
  const { kept, lag, mib } = await selectOne(
    sql,
    `select ${end} - restart_lsn as kept, ${end} - confirmed_flush_lsn as lag,
       (select setting from pg_settings where name = 'max_slot_wal_keep_size') as mib
     from pg_replication_slots where slot_name = ${quoteText(name)}`,
    'measuring the slot',
  );
  if (kept === undefined) return undefined;
  return {
    name,
    bytes: Math.max(0, Number(kept)),
    lagBytes: Math.max(0, Number(lag ?? kept)),
    limitBytes: Number(mib) >= 0 ? Number(mib) * MIB : null,
    limitCommand: (bytes) =>
      `psql -c "ALTER SYSTEM SET max_slot_wal_keep_size = '${Math.ceil(bytes / MIB)}MB'" -c "SELECT pg_reload_conf()"`,
  };
}
