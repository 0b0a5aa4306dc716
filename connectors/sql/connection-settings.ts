import {
  custom,
  family,
  messageOf,
  secret,
  string,
  type Problem,
  type ValuesOf,
} from '../../core/sdk/index.js';
import { parseTimeZone, UTC, type TimeZone } from './time-zone.js';
import { parseDatabaseUrl, urlSecrets, type DatabaseAddress, type Dialect } from './url.js';

/** A URL that parses. `addressOf` joins it with the other keys. */
export interface DatabaseUrl {
  readonly dialect: Dialect;
  readonly text: string;
}

export interface Parameter {
  readonly name: string;
  readonly value: string;
}

const DIALECT_NAMES = new Map<string, Dialect | 'any'>([
  ['postgresql', 'postgres'],
  ['mysql', 'mysql'],
  ['mariadb', 'mysql'],
  ['sqlite', 'sqlite'],
  ['generic', 'any'],
]);

/** The `connection.` keys that belong to some SQL connector, and not to its driver. */
const OWN_KEYS = String.raw`(?:url|user|username|password|attempts|backoff\.ms|provider)$|(?:pool|ds|restart|url)\.`;

const url = { help: 'The database, as a jdbc:postgresql:, jdbc:mysql:, jdbc:mariadb: or jdbc:sqlite: URL.' };
const dialect = {
  optional: true,
  help: 'Must agree with connection.url, which chooses the dialect.',
} as const;
const zone = {
  optional: true,
  help: "The time zone of timestamp columns that have none. Left out, a MySQL URL's serverTimezone, or else UTC.",
} as const;
const parameter = (value: string, name = ''): Parameter => ({ name, value });

/** The keys that every SQL connector declares, with `connectionProblems` as a rule. */
export const connectionSettings = {
  'connection.url': custom<DatabaseUrl, typeof url>(
    { parse: (text) => ({ dialect: parseDatabaseUrl(text).dialect, text }), secrets: urlSecrets },
    url,
  ),
  'connection.user': string({ optional: true, help: 'Overrides a user in the URL.' }),
  'connection.password': secret({ optional: true, help: 'Overrides a password in the URL.' }),
  'connection.<parameter>': family(
    new RegExp(`^connection\\.(?!${OWN_KEYS}|.*[pP]assword$)(.+)$`),
    parameter,
    {
      help: 'Any parameter of the URL, such as connection.sslmode. It overrides the URL.',
    },
  ),
  'connection.<store>Password': family(/^connection\.(.+[pP]assword)$/, parameter, {
    secret: true,
    help: 'A parameter of the URL that is the password of a key or a store.',
  }),
  'dialect.name': custom<Dialect | 'any', typeof dialect>({ parse: parseDialectName }, dialect),
  'db.timezone': custom<TimeZone, typeof zone>({ parse: parseTimeZone }, zone),
};

export type ConnectionSettings = ValuesOf<typeof connectionSettings>;

export function* connectionProblems(settings: ConnectionSettings): Iterable<Problem> {
  const { dialect: actual, text } = settings['connection.url'];
  for (const each of parametersOf(settings)) {
    try {
      parseWith(text, [each]);
    } catch (error) {
      yield {
        key: `connection.${each.name}`,
        message: `is added to the URL, which then ${messageOf(error)}`,
      };
    }
  }
  if (actual === 'sqlite' && settings['connection.password'] !== undefined)
    yield {
      key: 'connection.password',
      message: 'cannot protect a SQLite file, which is not encrypted. Remove it.',
    };
  const named = settings['dialect.name'] ?? 'any';
  if (named !== 'any' && named !== actual)
    yield { key: 'dialect.name', message: 'names another database than connection.url does. Leave it out.' };
}

export function addressOf(settings: ConnectionSettings): DatabaseAddress {
  const address = parseWith(settings['connection.url'].text, parametersOf(settings));
  if (address.dialect === 'sqlite') return address;
  const [user, password] = [settings['connection.user'], settings['connection.password']];
  return { ...address, ...(user !== undefined && { user }), ...(password !== undefined && { password }) };
}

/** The zone of timestamp columns that have none. */
export function zoneOf(settings: ConnectionSettings): TimeZone {
  const address = addressOf(settings);
  return settings['db.timezone'] ?? (address.dialect === 'mysql' ? address.timeZone : undefined) ?? UTC;
}

function parametersOf(settings: ConnectionSettings): Parameter[] {
  return [...settings['connection.<parameter>'], ...settings['connection.<store>Password']];
}

function parseWith(text: string, parameters: readonly Parameter[]): DatabaseAddress {
  const added = parameters.map(
    ({ name, value }) => `&${encodeURIComponent(name)}=${encodeURIComponent(value)}`,
  );
  return parseDatabaseUrl(`${text}${text.includes('?') ? '' : '?'}${added.join('')}`);
}

function parseDialectName(text: string): Dialect | 'any' {
  const found = DIALECT_NAMES.get(text.replace(/^.*\.|DatabaseDialect$/gi, '').toLowerCase());
  if (found) return found;
  throw new Error(
    `"${text}" is not supported; the dialects of PostgreSQL, MySQL and SQLite are. Leave it out.`,
  );
}
