import type { Settings } from './config.js';
import type { SourceDatabase } from './database.js';

/** Loads only the driver that the URL needs. The connection closes when the signal aborts. */
export async function openDatabase(settings: Settings, signal: AbortSignal): Promise<SourceDatabase> {
  switch (settings['connection.url'].dialect) {
    case 'postgres': {
      const { openPostgres } = await import('./postgres/database.js');
      return openPostgres(settings, signal);
    }
  }
}
