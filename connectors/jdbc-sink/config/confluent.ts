import {
  boolean,
  choice,
  custom,
  defineConfig,
  integer,
  list,
  type SettingsOf,
  splitList,
  string,
} from '../../../core/sdk/index.js';
import { connectionProblems, connectionSettings } from '../../sql/connection-settings.js';
import { NO_JAVA, type Options, RETRIED, sharedInert, sharedOptions, sharedSettings } from './options.js';

function parseMapping(text: string): ReadonlyMap<string, string> {
  const pairs = splitList(text).map((item) => {
    const [, topic, table] = /^([^:]+?)\s*:\s*(.+)$/.exec(item) ?? [];
    if (!topic || !table) throw new Error(`"${item}" is not of the form topic:table.`);
    return [topic, table] as const;
  });
  return new Map(pairs);
}

/** Confluent's keys and Aiven's, which began as the same connector. */
export const config = defineConfig(
  {
    ...connectionSettings,
    'insert.mode': choice(['insert', 'multi', 'upsert', 'update'], {
      default: 'insert',
      help: 'How a row is written. upsert and update find it by its key; multi is the same as insert.',
    }),
    'pk.mode': choice(['none', 'kafka', 'record_key', 'record_value'], {
      default: 'none',
      help: "Where a row's key comes from. kafka is the record's topic, partition and offset.",
    }),
    'pk.fields': list({
      help: 'The fields of the key; left out, all. For a key that is one value, and for kafka, the names of the columns.',
    }),
    'table.name.format': string({
      default: '${topic}',
      help: 'The name of the table, in which ${topic} is the topic. A dot separates a schema from a table.',
    }),
    'table.name.normalize': boolean({
      default: false,
      help: "Whether each character of a table's name other than a letter, a digit or _ becomes _.",
    }),
    'topics.to.tables.mapping': custom(
      { type: 'LIST', parse: parseMapping },
      { optional: true, help: 'Pairs of topic:table, which outrank table.name.format.' },
    ),
    'fields.whitelist': list({ help: "The value's fields to write, besides the key. Left out, all." }),
    'auto.create': boolean({ default: false, help: 'Whether a missing table is created.' }),
    'auto.evolve': boolean({ default: false, help: 'Whether a missing column is added.' }),
    'quote.sql.identifiers': choice(['always', 'never'], {
      default: 'always',
      help: 'With never, PostgreSQL names are in lower case, as they would be without quotes.',
    }),
    'sql.quote.identifiers': boolean({
      default: true,
      help: "Aiven's key: false is the same as quote.sql.identifiers=never.",
    }),
    'batch.size': integer({ default: 3000, min: 0, help: 'The most rows in one statement.' }),
    'handle.tombstone': boolean({
      default: false,
      help: 'Whether a tombstone is passed over where deletes are off. Otherwise it is a bad record.',
    }),
    'replace.null.with.default': boolean({
      default: false,
      help: "Whether NULL is written as the default in its field's schema.",
    }),
    'timestamp.fields.list': list({ help: 'Fields whose whole numbers or ISO 8601 text are timestamps.' }),
    'timestamp.precision.mode': choice(['microseconds', 'nanoseconds'], {
      default: 'microseconds',
      help: 'What the numbers in timestamp.fields.list count, from 1970.',
    }),
    'string.output.value.column.name': string({
      optional: true,
      help: 'The column for a value that is one string and has no fields.',
    }),
    'trim.sensitive.log': boolean({
      default: false,
      help: "Whether the database's reason for refusing a row, which may quote its values, is left out of errors.",
    }),
    ...sharedSettings,
  },
  {
    inert: {
      ...sharedInert,
      'max.retries': RETRIED,
      'retry.backoff.ms': RETRIED,
      'connection.attempts': RETRIED,
      'connection.backoff.ms': RETRIED,
      'connection.ds.*': 'Each task has one connection.',
      'table.types': 'The table, partitioned table or view that has the name is written to.',
      'date.timezone': 'A date is stored as the same day in every time zone.',
      'date.calendar.system': 'Dates are always proleptic Gregorian.',
      'mssql.use.merge.holdlock': 'It applies only to SQL Server.',
    },
    refused: {
      'jdbc.credentials.provider.*': {
        why: `${NO_JAVA} Set connection.user and connection.password.`,
        unless: ['io.confluent.connect.jdbc.util.DefaultJdbcCredentialsProvider'],
      },
    },
    rules: [
      (settings) => connectionProblems(settings),
      function* ({ 'insert.mode': mode, 'pk.mode': keyMode }) {
        if (keyMode === 'none' && (mode === 'upsert' || mode === 'update'))
          yield { key: 'pk.mode', message: `must say where the key is, since insert.mode is ${mode}.` };
      },
      function* (settings) {
        if (settings['delete.enabled'] && settings['pk.mode'] !== 'record_key')
          yield { key: 'delete.enabled', message: 'needs pk.mode=record_key: a tombstone has only a key.' };
      },
      function* (settings) {
        if (settings['pk.mode'] === 'kafka' && ![0, 3].includes(settings['pk.fields'].length))
          yield { key: 'pk.fields', message: 'must name three columns: for topic, partition and offset.' };
      },
    ],
  },
);

export function optionsOf(settings: SettingsOf<typeof config>): Options {
  const { 'insert.mode': mode, 'fields.whitelist': fields } = settings;
  return {
    ...sharedOptions(settings),
    mode: mode === 'multi' ? 'insert' : mode,
    keyMode: settings['pk.mode'],
    keyFields: settings['pk.fields'],
    skipsTombstones: settings['handle.tombstone'],
    creates: settings['auto.create'],
    evolves: settings['auto.evolve'],
    keepsCase: settings['quote.sql.identifiers'] === 'always' && settings['sql.quote.identifiers'],
    statementRows: Math.max(1, settings['batch.size']),
    hidesReasons: settings['trim.sensitive.log'],
    fillsDefaults: settings['replace.null.with.default'],
    timestampFields: {
      names: settings['timestamp.fields.list'],
      unit: settings['timestamp.precision.mode'] === 'nanoseconds' ? 'nanos' : 'micros',
    },
    stringColumn: settings['string.output.value.column.name'],
    tableOf(topic) {
      const formatted = settings['table.name.format'].replaceAll('${topic}', () => topic);
      const name = settings['table.name.normalize'] ? formatted.replace(/\W/g, '_') : formatted;
      return (settings['topics.to.tables.mapping']?.get(topic) ?? name).split('.');
    },
    keepsField: (_topic, field) => fields.length === 0 || fields.includes(field),
    keys: {
      table: 'table.name.format',
      keyMode: 'pk.mode',
      keyFields: 'pk.fields',
      create: 'auto.create=true',
      evolve: 'auto.evolve=true',
      fields: 'fields.whitelist',
    },
  };
}
