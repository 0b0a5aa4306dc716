import {
  boolean,
  choice,
  defineConfig,
  integer,
  list,
  type Refusal,
  type SettingsOf,
  string,
} from '../../../core/sdk/index.js';
import { connectionProblems, connectionSettings } from '../../sql/connection-settings.js';
import { NO_JAVA, type Options, RETRIED, sharedInert, sharedOptions, sharedSettings } from './options.js';

const ONE_CONNECTION = 'Each task has one connection.';
const RENAME_COLUMNS = `${NO_JAVA} Rename fields with the ReplaceField transform.`;
const TABLE_NAMING: Refusal = {
  why: `${NO_JAVA} Use collection.name.format, or the RegexRouter transform.`,
  unless: [
    'io.debezium.sink.naming.DefaultCollectionNamingStrategy',
    'io.debezium.connector.jdbc.naming.DefaultTableNamingStrategy',
  ],
};
/** A dot that is not inside `${…}`. */
const SEPARATOR = /\.(?![^${]*})/;

export const config = defineConfig(
  {
    ...connectionSettings,
    'connection.user': { ...connectionSettings['connection.user'], was: ['connection.username'] },
    'db.timezone': { ...connectionSettings['db.timezone'], was: ['use.time.zone', 'database.time_zone'] },
    'insert.mode': choice(['insert', 'upsert', 'update'], {
      default: 'insert',
      help: 'How a row is written. upsert and update find it by its key.',
    }),
    'primary.key.mode': choice(['none', 'kafka', 'record_key', 'record_value', 'record_header'], {
      default: 'none',
      help: "Where a row's key comes from. kafka is the record's topic, partition and offset.",
    }),
    'primary.key.fields': list({
      help: 'The fields or headers of the key; left out, all. For a key that is one value, the name of its column.',
    }),
    'collection.name.format': string({
      default: '${topic}',
      was: ['table.name.format'],
      help: "The name of the table. ${topic} is the topic with _ for each dot, and ${source.table} a field of the event's source.",
    }),
    'field.include.list': list({
      help: 'The fields to write besides the key, each as field or topic:field.',
    }),
    'field.exclude.list': list({ help: 'The fields to leave out, each as field or topic:field.' }),
    'schema.evolution': choice(['none', 'basic'], {
      default: 'none',
      help: 'With basic, a missing table is created and a missing column is added.',
    }),
    'quote.identifiers': boolean({
      default: false,
      help: 'Whether PostgreSQL names keep their letter case. Otherwise they are in lower case.',
    }),
    'batch.size': integer({ default: 500, min: 0, help: 'The most rows in one statement.' }),
    ...sharedSettings,
  },
  {
    inert: {
      ...sharedInert,
      'connection.provider': ONE_CONNECTION,
      'connection.pool.*': ONE_CONNECTION,
      'connection.restart.on.errors': RETRIED,
      'flush.max.retries': RETRIED,
      'flush.retry.delay.ms': RETRIED,
      'use.reduction.buffer': 'Every change is applied, in order, and the table ends the same.',
      'hibernate.*': 'Hibernate is not used, and connection.url chooses the dialect.',
      'dialect.sqlserver.*': 'It applies only to SQL Server.',
      'dialect.postgres.unnest.insert.enabled': 'Rows always go to PostgreSQL by COPY or as arrays.',
      'collection.table.format': 'It applies only to a naming strategy of your own.',
    },
    refused: {
      'collection.naming.*': TABLE_NAMING,
      'table.naming.strategy': TABLE_NAMING,
      'column.naming.*': {
        why: RENAME_COLUMNS,
        unless: ['io.debezium.connector.jdbc.naming.DefaultColumnNamingStrategy', 'default'],
      },
      'dialect.postgres.postgis.schema': {
        why: "Add PostGIS's schema to currentSchema in connection.url.",
        unless: ['public'],
      },
      'cloud.events.schema.name.pattern': {
        why: 'CloudEvents are not unwrapped. Take their data field with the ExtractField transform.',
      },
    },
    rules: [
      (settings) => connectionProblems(settings),
      function* ({ 'insert.mode': mode, 'primary.key.mode': keyMode }) {
        if (keyMode === 'none' && mode !== 'insert')
          yield {
            key: 'primary.key.mode',
            message: `must say where the key is, since insert.mode is ${mode}.`,
          };
      },
      function* (settings) {
        if (settings['delete.enabled'] && ['none', 'kafka'].includes(settings['primary.key.mode']))
          yield {
            key: 'delete.enabled',
            message: 'needs a key to delete by. Set primary.key.mode=record_key.',
          };
      },
      function* (settings) {
        if (settings['field.include.list'].length > 0 && settings['field.exclude.list'].length > 0)
          yield { key: 'field.exclude.list', message: 'cannot be used with field.include.list. Keep one.' };
      },
    ],
  },
);

export function optionsOf(settings: SettingsOf<typeof config>): Options {
  const { 'field.include.list': included, 'field.exclude.list': excluded } = settings;
  const keyMode = settings['primary.key.mode'];
  const evolves = settings['schema.evolution'] === 'basic';
  return {
    ...sharedOptions(settings),
    mode: settings['insert.mode'],
    keyMode,
    keyFields: keyMode === 'kafka' ? [] : settings['primary.key.fields'],
    skipsTombstones: true,
    creates: evolves,
    evolves,
    keepsCase: settings['quote.identifiers'],
    statementRows: Math.max(1, settings['batch.size']),
    hidesReasons: false,
    fillsDefaults: false,
    timestampFields: { names: [], unit: 'micros' },
    stringColumn: undefined,
    tableOf: (topic) =>
      settings['collection.name.format']
        .split(SEPARATOR)
        .map((part) => part.replaceAll('${topic}', () => topic.replaceAll('.', '_'))),
    keepsField(topic, field) {
      const names = (entry: string): boolean => entry === field || entry === `${topic}:${field}`;
      return included.length > 0 ? included.some(names) : !excluded.some(names);
    },
    keys: {
      table: 'collection.name.format',
      keyMode: 'primary.key.mode',
      keyFields: 'primary.key.fields',
      create: 'schema.evolution=basic',
      evolve: 'schema.evolution=basic',
      fields: 'field.exclude.list',
    },
  };
}
