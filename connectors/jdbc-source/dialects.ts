import { addressOf } from '../sql/connection-settings.js';
import type { Settings } from './config.js';
import type { SourceDatabase } from './database.js';

/** Loads only the driver that the URL needs. The connection closes when the signal aborts. */
export async function openDatabase(settings: Settings, signal: AbortSignal): Promise<SourceDatabase> {
  const address = addressOf(settings);
  switch (address.dialect) {
    case 'postgres': {
      const { openPostgres } = await import('./postgres/database.js');
      return openPostgres(address, settings, signal);
    }
    case 'mysql': {
      const { openMysql } = await import('./mysql/database.js');
      return openMysql(address, settings, signal);
    }
    case 'sqlite': {
      const { openSqlite } = await import('./sqlite/database.js');
      return openSqlite(address, settings, signal);
    }
  }
}
