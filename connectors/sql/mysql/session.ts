import { FatalError } from '../../../core/sdk/index.js';
import type { MysqlAddress } from './address.js';
import { MysqlConnection } from './connection.js';
import { quoteName } from './quote.js';

/**
 * The statements that choose the URL's database, and make the time zone UTC: a server may have no table of zones, and
 * TIMESTAMP values then pass unchanged. `db.timezone` is for the caller to apply to DATETIME values.
 */
export function sessionSetup({ user, database }: MysqlAddress): string[] {
  if (user === '') throw new FatalError('MySQL needs a user. Set connection.user.');
  const use = database === undefined ? [] : [`use ${quoteName(database)}`];
  return ["set time_zone = '+00:00', autocommit = 1", ...use];
}

export const SETTING_UP = 'opening the database in connection.url';

export async function openSession(address: MysqlAddress, signal: AbortSignal): Promise<MysqlConnection> {
  const setup = sessionSetup(address);
  const connection = await MysqlConnection.open(address, signal);
  try {
    for (const sql of setup) await connection.query(sql, SETTING_UP);
    return connection;
  } catch (error) {
    connection.close();
    throw error;
  }
}
