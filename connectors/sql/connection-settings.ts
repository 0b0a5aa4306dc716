import { custom, secret, string, type ValuesOf } from '../../core/sdk/index.js';
import { parseTimeZone, UTC, type TimeZone } from './time-zone.js';
import { parseDatabaseUrl, urlSecrets, type DatabaseAddress } from './url.js';

const url = { help: 'The database, as jdbc:postgresql://host:5432/database or a postgres:// URL.' };
const zone = { default: UTC, help: 'The time zone of timestamp columns that have none.' };

/** The keys that every SQL connector declares. */
export const connectionSettings = {
  'connection.url': custom<DatabaseAddress, typeof url>(
    { parse: parseDatabaseUrl, secrets: urlSecrets },
    url,
  ),
  'connection.user': string({ optional: true, help: 'Overrides a user in the URL.' }),
  'connection.password': secret({ optional: true, help: 'Overrides a password in the URL.' }),
  'db.timezone': custom<TimeZone, typeof zone>({ parse: parseTimeZone }, zone),
};

export type ConnectionSettings = ValuesOf<typeof connectionSettings>;

export function addressOf(settings: ConnectionSettings): DatabaseAddress {
  const address = settings['connection.url'];
  return {
    ...address,
    user: settings['connection.user'] ?? address.user,
    password: settings['connection.password'] ?? address.password,
  };
}
