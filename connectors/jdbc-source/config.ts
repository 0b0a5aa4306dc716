import {
  boolean,
  choice,
  custom,
  defineConfig,
  duration,
  integer,
  list,
  messageOf,
  string,
  type SettingsOf,
} from '../../core/sdk/index.js';
import { NUMERIC_MAPPINGS, TIME_GRANULARITIES, TIMESTAMP_GRANULARITIES } from '../sql/column.js';
import { connectionProblems, connectionSettings } from '../sql/connection-settings.js';
import { oneStatement } from '../sql/statement.js';
import { parseTimeZone, UTC } from '../sql/time-zone.js';
import { Schedule } from './schedule.js';
import { columnMappings, exactInteger, limitIn, tablePatterns, tableTypes } from './setting-syntax.js';

const RETRIED = 'The worker retries a transient failure without end.';
const QUOTED = "Names are looked up in the database's catalogue and always quoted.";
const NAME_LISTS = ['table.whitelist', 'table.blacklist'] as const;
const PATTERN_LISTS = ['table.include.list', 'table.exclude.list'] as const;
/** Within the range of Postgres's timestamps and of a Date, and wider than any real data. */
const INSTANTS = { min: -2e14, max: 8e15 };

export const config = defineConfig(
  {
    ...connectionSettings,
    mode: choice(['bulk', 'incrementing', 'timestamp', 'timestamp+incrementing'], {
      help: 'How new rows are found: bulk, incrementing, timestamp or timestamp+incrementing.',
    }),
    'topic.prefix': string({
      default: '',
      help: "Goes before each table's name; for a query, the whole topic.",
    }),
    'topic.naming': choice(['table', 'schema.table'], {
      default: 'table',
      help: 'What follows topic.prefix.',
    }),

    'table.whitelist': list({ help: 'Tables to read, each as table or schema.table.' }),
    'table.blacklist': list({ help: 'Tables to leave out, each as table or schema.table.' }),
    'table.include.list': tablePatterns('Regular expressions for the schema.table names to read.'),
    'table.exclude.list': tablePatterns('Regular expressions for the schema.table names to leave out.'),
    'table.types': tableTypes('The kinds of table to read, such as TABLE and VIEW.'),
    'schema.pattern': string({
      optional: true,
      help: 'A LIKE pattern for the PostgreSQL schemas to look in.',
    }),
    'catalog.pattern': string({
      optional: true,
      help: "A LIKE pattern for the MySQL databases to look in. Left out, the URL's.",
    }),
    query: string({ optional: true, help: 'A SELECT to read instead of tables.' }),
    'query.suffix': string({
      optional: true,
      help: 'SQL to append to each SELECT. Outside bulk mode, only a LIMIT.',
    }),
    'transaction.isolation.mode': choice(
      ['DEFAULT', 'READ_UNCOMMITTED', 'READ_COMMITTED', 'REPEATABLE_READ', 'SERIALIZABLE'],
      {
        default: 'DEFAULT',
        help: 'Each read is one statement with one snapshot, so only READ_UNCOMMITTED on MySQL reads other rows.',
      },
    ),

    'incrementing.column.name': string({
      optional: true,
      help: 'The rising integer column. Left out, the serial, identity or auto-increment column.',
    }),
    'incrementing.column.mapping': columnMappings('The incrementing column by table, as pattern:column.'),
    'incrementing.initial': exactInteger('With no stored position, read ids above this. Left out, -1.'),
    'timestamp.column.name': list({ help: 'Timestamp columns; the first that is not NULL counts.' }),
    'timestamp.columns.mapping': columnMappings('Timestamp columns by table, as pattern:[first|second].'),
    'timestamp.initial': integer({
      ...INSTANTS,
      optional: true,
      was: ['timestamp.initial.ms'],
      help: 'With no stored position, read rows after this epoch millisecond; -1 is now. Left out, 0.',
    }),
    'timestamp.delay.interval.ms': duration({
      default: 0,
      max: 1e13,
      help: 'How old a row must be to be read.',
    }),
    'validate.non.null': boolean({ default: true, help: 'Refuse a table whose cursor column may be NULL.' }),
    'late.commit.guard': boolean({
      default: true,
      help: 'Wait for open transactions that could still commit rows behind the cursor. On MySQL it needs PROCESS.',
    }),

    'key.mode': choice(['none', 'primary_key'], {
      default: 'none',
      help: "primary_key makes a struct of the key columns each record's key.",
    }),
    'key.columns': list({ help: 'The key columns of a query, a view or a table with no primary key.' }),
    'numeric.mapping': choice(NUMERIC_MAPPINGS, {
      optional: true,
      help: 'Which NUMERIC columns become integers or doubles. Left out, none.',
    }),
    'numeric.precision.mapping': boolean({ default: false, help: 'Means numeric.mapping=precision_only.' }),
    'bigint.unsigned.handling.mode': choice(['long', 'precise'], {
      default: 'long',
      help: "MySQL's BIGINT UNSIGNED and BIT(64): as int64, where a larger value is a bad record, or as Decimal.",
    }),
    'timestamp.granularity': choice(TIMESTAMP_GRANULARITIES, {
      default: 'connect_logical',
      help: 'The format of timestamps. All but connect_logical keep microseconds.',
    }),
    'time.granularity': choice(TIME_GRANULARITIES, {
      default: 'connect_logical',
      help: 'The format of times of day. micros_long keeps microseconds.',
    }),

    'poll.interval.ms': duration({ default: 5_000, help: 'Wait between polls of a table.' }),
    'poll.cron': string({
      optional: true,
      help: 'A cron expression, with or without seconds. A task polls as it starts and then at these times, in place of poll.interval.ms.',
    }),
    'poll.cron.timezone': custom(
      { parse: parseTimeZone },
      { default: UTC, help: 'The time zone of poll.cron.' },
    ),
    'table.poll.interval.ms': duration({
      default: 60_000,
      min: 1,
      help: 'How often to look for new tables.',
    }),
    'batch.max.rows': integer({
      default: 1000,
      min: 1,
      help: 'The most rows in a batch, which also ends at 1 MiB.',
    }),
  },
  {
    inert: {
      'connection.attempts': RETRIED,
      'connection.backoff.ms': RETRIED,
      'query.retry.attempts': RETRIED,
      'quote.sql.identifiers': QUOTED,
      'sql.quote.identifiers': QUOTED,
      'table.monitoring.startup.polling.limit.ms': 'Tables are listed before any task starts.',
      'date.calendar.system': 'Dates are always proleptic Gregorian, as the databases keep them.',
    },
    refused: {
      'jdbc.credentials.provider.*': {
        why: 'Java classes cannot be loaded. Set connection.user and connection.password.',
        unless: ['io.confluent.connect.jdbc.util.DefaultJdbcCredentialsProvider'],
      },
      'query.masked': { why: 'Give the SQL in query.' },
      'hstore.handling.mode': { why: 'An hstore arrives as its text. Use hstore_to_json in a query.' },
    },
    rules: [
      (settings) => connectionProblems(settings),
      function* (settings) {
        const lists = [...NAME_LISTS, ...PATTERN_LISTS].filter((key) => settings[key].length > 0);
        const [first, ...others] = settings.query === undefined ? lists : ['query', ...lists];
        if (first === 'table.include.list') return;
        for (const key of others) yield { key, message: `cannot be used with ${first}. Keep one.` };
      },
      function* (settings) {
        const prefix = settings['topic.prefix'];
        if (!/^[\w.-]{0,249}$/.test(prefix)) {
          yield {
            key: 'topic.prefix',
            message: 'may hold only up to 249 letters, digits, ".", "_" and "-".',
          };
        } else if (prefix === '' && settings.query !== undefined) {
          yield { key: 'topic.prefix', message: 'is required with query: it names the topic.' };
        }
      },
      function* (settings) {
        const named = settings['timestamp.column.name'].length + settings['timestamp.columns.mapping'].length;
        if (settings.mode.startsWith('timestamp') && named === 0) {
          yield { key: 'timestamp.column.name', message: `is required in ${settings.mode} mode.` };
        }
      },
      function* (settings) {
        if (settings['incrementing.column.mapping'].some(({ columns }) => columns.length > 1)) {
          yield { key: 'incrementing.column.mapping', message: 'takes one column for each pattern.' };
        }
      },
      function* (settings) {
        for (const key of ['query', 'query.suffix'] as const) {
          const [text, { dialect }] = [settings[key], settings['connection.url']];
          const paged = key === 'query.suffix' && text !== undefined && settings.mode !== 'bulk';
          try {
            const sql = text && oneStatement(text, dialect);
            if (paged && limitIn(sql ?? '') === undefined)
              yield {
                key,
                message: `can only be LIMIT n in ${settings.mode} mode. Put anything else in query.`,
              };
          } catch (error) {
            yield { key, message: messageOf(error) };
          }
        }
      },
      function* ({ 'poll.cron': expression }) {
        try {
          if (expression !== undefined) new Schedule(expression, UTC);
        } catch (error) {
          yield { key: 'poll.cron', message: messageOf(error) };
        }
      },
      function* (settings) {
        const named = settings['key.columns'].length > 0;
        if (settings['key.mode'] === 'none') {
          if (named) yield { key: 'key.columns', message: 'needs key.mode=primary_key.' };
        } else if (settings.query !== undefined && !named) {
          yield { key: 'key.columns', message: 'is required: a query has no primary key.' };
        }
      },
    ],
  },
);

export type Settings = SettingsOf<typeof config>;
