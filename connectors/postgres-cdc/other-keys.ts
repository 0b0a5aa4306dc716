import type { Refusal } from '../../core/sdk/index.js';
import { all, inertCaptureKeys, refusedCaptureKeys } from '../cdc/other-keys.js';
import { NON_VALIDATING, TUNING } from '../sql/postgres/address.js';

export const inert: Readonly<Record<string, string>> = {
  ...inertCaptureKeys,
  ...all(TUNING.map((name) => `database.${name}`).join(' '), "It tunes the JDBC driver's insides."),
  ...all(
    'slot.max.retries slot.retry.delay.ms internal.create.slot.command.timeout',
    'A slot that is busy, or slow to make, is waited for without end.',
  ),
  ...all(
    'slot.seek.to.known.offset.on.start internal.slot.seek.to.known.offset.on.start',
    'The stream always starts at the stored position, and the slot is checked against it.',
  ),
  ...all('lsn.flush.timeout.ms lsn.flush.timeout.action', 'Nothing waits for the slot to advance.'),
  ...all(
    'database.server.id database.include.list database.whitelist database.exclude.list database.blacklist include.schema.changes',
    'It belongs to the MySQL connector.',
  ),
  'schema.refresh.mode': "A table's definition is read again whenever the server announces a change.",
  'snapshot.isolation.mode':
    'The first snapshot always reads all tables as of one moment, and blocks no writer.',
};

export const refused: Readonly<Record<string, Refusal>> = {
  ...refusedCaptureKeys,
  'slot.stream.params': { why: 'Options for another plugin mean nothing to pgoutput. Remove it.' },
  'database.sslfactory': {
    why: 'It names a Java class. Use database.sslmode and database.sslrootcert.',
    unless: [NON_VALIDATING, 'org.postgresql.ssl.LibPQFactory'],
  },
  'database.ssl': { why: 'Use database.sslmode.', unless: ['false'] },
  'database.targetServerType': { why: 'Name one server in database.hostname.', unless: ['any'] },
  ...all(
    'database.connection.factory.class database.socketFactory database.authenticationPluginClassName database.sslhostnameverifier database.sslpasswordcallback',
    { why: 'It names a Java class. Remove it.' },
  ),
};
