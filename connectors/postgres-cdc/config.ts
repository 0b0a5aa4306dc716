import {
  boolean,
  choice,
  custom,
  defineConfig,
  duration,
  integer,
  messageOf,
  secret,
  type SettingsOf,
  string,
} from '../../core/sdk/index.js';
import { patterns } from '../cdc/setting-syntax.js';
import { captureRules, captureSettings, eitherList } from '../cdc/settings.js';
import { TIME_MODES } from '../cdc/time-types.js';
import { SSL_MODES } from '../sql/postgres/address.js';
import { singleStatement } from '../sql/postgres/statement.js';
import { inert, refused } from './other-keys.js';
import {
  type IdentityRule,
  parseIdentityRules,
  parsePlaceholder,
  parsePublicationName,
  parseSlotName,
} from './setting-syntax.js';

const identities = {
  default: [],
  help: 'Replica identities to set on captured tables, as pattern:FULL,pattern:INDEX name. Also DEFAULT and NOTHING.',
};
const seconds = { min: 0, max: 2_000_000 };

const declared = {
  ...captureSettings,
  'database.port': integer({ default: 5432, min: 1, max: 65_535, help: "The server's port." }),
  'database.dbname': string({ help: 'The database to capture.' }),
  'database.sslmode': choice(SSL_MODES, {
    default: 'prefer',
    help: 'Whether to use TLS, and what to verify.',
  }),
  'database.sslrootcert': string({
    optional: true,
    help: "A PEM file of the authorities that may sign the server's certificate.",
  }),
  'database.sslcert': string({ optional: true, help: "A PEM file with the client's certificate." }),
  'database.sslkey': string({ optional: true, help: 'A file with its key, in PEM or PKCS #8 DER.' }),
  'database.sslpassword': secret({ optional: true, help: 'The password of that key.' }),
  'database.connectTimeout': integer({
    ...seconds,
    default: 10,
    was: ['database.loginTimeout'],
    help: 'Seconds to wait for a connection. 0 is the default too.',
  }),
  'database.socketTimeout': integer({
    ...seconds,
    default: 30,
    help: 'Seconds after which a silent server counts as gone. 0 is the default too.',
  }),
  'database.ApplicationName': string({
    default: 'Headrace',
    help: 'The name that pg_stat_activity shows.',
  }),
  'database.options': string({ optional: true, help: 'Options for the server, such as -c work_mem=64MB.' }),
  'database.initial.statements': string({
    optional: true,
    help: 'SQL to run on connecting. Write ;; for a semicolon that ends no statement.',
  }),
  'database.query.timeout.ms': duration({
    default: 600_000,
    max: 2 ** 31 - 1,
    help: "How long a signal's filter may take over one range of rows. 0 is no limit.",
  }),

  'schema.include.list': patterns('Capture only schemas whose name matches one of these patterns.', [
    'schema.whitelist',
  ]),
  'schema.exclude.list': patterns('Capture no schema whose name matches one of these.', ['schema.blacklist']),
  'table.poll.interval.ms': duration({
    default: 10_000,
    min: 1,
    help: 'How often to look for captured tables that the publication lacks or has gained.',
  }),
  'message.prefix.include.list': patterns(
    'Carry only logical decoding messages whose prefix matches one of these.',
  ),
  'message.prefix.exclude.list': patterns(
    'Carry no logical decoding message whose prefix matches one of these.',
  ),

  'plugin.name': choice(
    ['pgoutput', 'decoderbufs', 'wal2json', 'wal2json_rds', 'wal2json_streaming', 'wal2json_rds_streaming'],
    { optional: true, help: 'Whichever is named, pgoutput is used: it is built into the server.' },
  ),
  'slot.name': custom(
    { parse: parseSlotName },
    { default: 'debezium', help: 'The replication slot. Each connector needs its own.' },
  ),
  'slot.drop.on.stop': boolean({
    default: false,
    was: ['slot.drop_on_stop'],
    help: 'Drop the slot whenever the task stops, so that each start is a first start.',
  }),
  'slot.failover': boolean({
    default: false,
    help: 'Have standbys keep a copy of the slot. Needs PostgreSQL 17.',
  }),
  'status.update.interval.ms': duration({
    default: 10_000,
    min: 1,
    help: 'The longest time between reports to the server.',
  }),
  'lsn.flush.mode': choice(['connector', 'connector_and_driver', 'manual'], {
    optional: true,
    help: 'Under manual the slot is never advanced. Left out, connector, which connector_and_driver means too.',
  }),
  'flush.lsn.source': boolean({
    default: true,
    help: 'False is the older way to say lsn.flush.mode=manual.',
  }),
  'offset.mismatch.strategy': choice(['no_validation', 'trust_offset', 'trust_slot', 'trust_greater_lsn'], {
    default: 'no_validation',
    help: 'The last two go on from a slot that is past the stored position, which otherwise fails. trust_slot also goes back to one that is behind.',
  }),
  'xmin.fetch.interval.ms': duration({
    default: 0,
    help: "How often to read the slot's xmin, for the events' source. 0 leaves it null.",
  }),

  'publication.name': custom(
    { parse: parsePublicationName },
    { default: 'dbz_publication', help: 'The publication to stream.' },
  ),
  'publication.autocreate.mode': choice(['all_tables', 'filtered', 'no_tables', 'disabled'], {
    optional: true,
    help: 'What a missing publication is made with. Left out, the captured tables, and later ones are added.',
  }),
  'publish.via.partition.root': boolean({
    optional: true,
    help: 'Make the publication so that a partitioned table is one topic. Left out, true if one is captured and its partitions are not.',
  }),
  'replica.identity.autoset.values': custom<readonly IdentityRule[], typeof identities>(
    { parse: parseIdentityRules },
    identities,
  ),
  'snapshot.locking.mode': choice(['none', 'shared'], {
    default: 'none',
    help: 'Under shared, the first snapshot keeps DDL off all its tables from its start.',
  }),

  'time.precision.mode': choice(TIME_MODES, {
    default: 'adaptive',
    help: 'How dates and times are carried.',
  }),
  'interval.handling.mode': choice(['numeric', 'string'], {
    default: 'numeric',
    help: 'Intervals as microseconds, with months of average length, or as exact text.',
  }),
  'hstore.handling.mode': choice(['json', 'map'], {
    default: 'json',
    help: 'How hstore columns are carried.',
  }),
  'money.fraction.digits': integer({
    default: 2,
    min: 0,
    max: 100,
    help: 'The scale of money as a precise decimal.',
  }),
  'include.unknown.datatypes': boolean({
    default: false,
    help: 'Carry columns of other types as the bytes of their text, rather than leave them out.',
  }),
  'column.as.text.list': patterns(
    "Columns that are carried as strings of the server's text, whatever their type.",
  ),
  'event.converting.failure.handling.mode': choice(['warn', 'skip', 'fail'], {
    default: 'warn',
    help: 'A value that its schema cannot hold becomes null, with a warning. Under fail its change is a bad record.',
  }),
  'unavailable.value.reselect': boolean({
    default: true,
    help: 'Select a large value again when an update leaves it out of the log.',
  }),
  'unavailable.value.placeholder': custom(
    { parse: parsePlaceholder },
    {
      default: '__debezium_unavailable_value',
      was: ['toasted.value.placeholder'],
      help: 'Stands for such a value when it cannot be had. After hex:, its bytes.',
    },
  ),
};

export const config = defineConfig<typeof declared>(declared, {
  inert,
  refused,
  rules: [
    ...captureRules,
    eitherList('schema'),
    eitherList('message.prefix'),
    function* (settings) {
      for (const { table, statement } of settings['snapshot.select.statement.overrides.<table>']) {
        try {
          singleStatement(statement);
        } catch (error) {
          yield { key: `snapshot.select.statement.overrides.${table}`, message: messageOf(error) };
        }
      }
    },
  ],
});

export type Settings = SettingsOf<typeof config>;
