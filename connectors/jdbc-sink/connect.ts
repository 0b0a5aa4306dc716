import type { DatabaseAddress } from '../sql/url.js';
import type { Database } from './database.js';

/** Loads only the driver that is needed. The signal closes the connection. To read, no SQLite file is made. */
export async function connect(
  address: DatabaseAddress,
  signal: AbortSignal,
  access: 'read' | 'write' = 'write',
): Promise<Database> {
  switch (address.dialect) {
    case 'postgres':
      return (await import('./postgres/database.js')).PostgresDatabase.open(address, signal);
    case 'mysql':
      return (await import('./mysql/database.js')).MysqlDatabase.open(address, signal);
    case 'sqlite':
      return (await import('./sqlite/database.js')).SqliteDatabase.open(address, signal, access);
  }
}
