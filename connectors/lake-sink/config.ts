import {
  choice,
  custom,
  defineConfig,
  duration,
  integer,
  string,
  type Problem,
  type SettingsOf,
} from '../../core/sdk/index.js';
import { changeSettings } from '../change-event/settings.js';
import { parseStoreUrl } from '../storage/store-url.js';

export const DEFAULT_FLUSH_SIZE = 100_000;

const PARQUET_FORMAT = 'io.confluent.connect.hdfs.parquet.ParquetFormat';
const PARQUET_FORMATS = [
  PARQUET_FORMAT,
  'io.confluent.connect.hdfs3.parquet.ParquetFormat',
  'io.confluent.connect.s3.format.parquet.ParquetFormat',
  'ParquetFormat',
];

function parseFormat(name: string): 'parquet' {
  if (PARQUET_FORMATS.some((known) => known.toLowerCase() === name.toLowerCase())) return 'parquet';
  throw new Error(`${name} is not supported: only Parquet is. Use ${PARQUET_FORMAT}.`);
}

function parseTopicsDir(text: string): string {
  const parts = text.split('/').filter((part) => part !== '' && part !== '.');
  if (parts.includes('..') || /[\\\0]/.test(text)) {
    throw new Error(`"${text}" must be a folder inside store.url, with no "..", backslash or NUL.`);
  }
  const variable = /\$\{(?!topic\})[^}]*\}/.exec(text);
  if (variable) throw new Error(`${variable[0]} is not supported: only \${topic} is.`);
  return parts.join('/');
}

function parseTimeZone(timeZone: string): string {
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone }).resolvedOptions().timeZone;
  } catch (cause) {
    throw new Error(`"${timeZone}" is not a time zone. Use a name such as UTC or Europe/Berlin.`, { cause });
  }
}

/** Under upstream's names, upstream's defaults hold, so that none has to change when more is supported. */
function underUpstreamName(connectorClass: string | undefined): boolean {
  return !/^ParquetSink(Connector)?$/i.test(connectorClass ?? '');
}

const NO_HADOOP = 'A local folder is written without Hadoop.';
const NO_HIVE = 'It only applies to Hive integration, which is off.';
const NO_KERBEROS = 'It only applies to Kerberos, which is off.';
const NO_AVRO = 'Parquet is written without going through Avro.';
const NO_PARTITIONER = 'The default partitioner does not use it.';

export const spec = defineConfig(
  {
    'connector.class': string({
      optional: true,
      help: 'Under ParquetSink, format.class and flush.size may be left out.',
    }),
    'store.url': custom(
      { parse: parseStoreUrl },
      { was: ['hdfs.url'], help: 'The folder to write to, as file:///absolute/folder or file:./folder.' },
    ),
    'topics.dir': custom(
      { parse: parseTopicsDir },
      { default: 'topics', help: "The folder under store.url that holds the topics' folders; / for none." },
    ),
    'format.class': custom({ parse: parseFormat }, { optional: true, help: `Must be ${PARQUET_FORMAT}.` }),
    'parquet.codec': choice(['snappy', 'gzip', 'none', 'uncompressed'], {
      default: 'snappy',
      help: 'How pages are compressed.',
    }),
    'flush.size': integer({
      optional: true,
      min: 1,
      help: `Records of one partition in each commit; ${DEFAULT_FLUSH_SIZE} under ParquetSink.`,
    }),
    'rotate.interval.ms': duration({
      default: -1,
      min: -1,
      help: 'The longest span of time in a file, and the longest it stays open; -1 for no limit.',
    }),
    'rotate.schedule.interval.ms': duration({
      default: -1,
      min: -1,
      help: 'Closes files at each multiple of this after midnight in timezone; -1 for never.',
    }),
    timezone: custom({ parse: parseTimeZone }, { default: 'UTC', help: 'The time zone of the schedule.' }),
    'timestamp.extractor': choice(['Wallclock', 'Record', 'RecordField'], {
      default: 'Wallclock',
      help: 'The time that rotate.interval.ms measures.',
    }),
    'timestamp.field': string({
      default: 'timestamp',
      help: 'The field that RecordField reads, with dots for a nested one.',
    }),
    'schema.compatibility': choice(['NONE', 'BACKWARD', 'FORWARD', 'FULL'], {
      default: 'NONE',
      help: 'Whether records are written under the newest (BACKWARD, FULL) or oldest (FORWARD) schema seen.',
    }),
    'behavior.on.null.values': choice(['fail', 'ignore'], {
      default: 'fail',
      help: 'Whether a tombstone is a bad record, or is skipped. Under cdc.mode=apply it is a delete.',
    }),
    ...changeSettings,
    'filename.offset.zero.pad.width': integer({
      default: 10,
      min: 0,
      max: 40,
      help: 'The least number of digits of each offset in a file name.',
    }),
  },
  {
    inert: {
      'hadoop.conf.dir': NO_HADOOP,
      'hadoop.home': NO_HADOOP,
      'logs.dir': 'Commits are recorded in manifests under topics.dir, not in a write-ahead log.',
      'retry.backoff.ms': 'The worker retries a failing task with its own back-off.',
      'shutdown.timeout.ms': NO_HIVE,
      'hive.*': NO_HIVE,
      'connect.hdfs.principal': NO_KERBEROS,
      'connect.hdfs.keytab': NO_KERBEROS,
      'hdfs.namenode.principal': NO_KERBEROS,
      'kerberos.ticket.renew.period.ms': NO_KERBEROS,
      'avro.codec': NO_AVRO,
      'schema.cache.size': NO_AVRO,
      'schemas.cache.config': NO_AVRO,
      'enhanced.avro.schema.support': NO_AVRO,
      'connect.meta.data': NO_AVRO,
      'allow.optional.map.keys': 'A map with optional keys is always accepted; a null key is a bad record.',
      'schema.generator.class': NO_HIVE,
      'partition.field.name': NO_PARTITIONER,
      'partition.duration.ms': NO_PARTITIONER,
      'path.format': NO_PARTITIONER,
      locale: NO_PARTITIONER,
    },
    refused: {
      'partitioner.class': {
        why: 'Only the DefaultPartitioner is: a folder for each partition of the topic. Remove this key.',
        unless: ['storage', 'hdfs', 'hdfs3']
          .map((family) => `io.confluent.connect.${family}.partitioner.DefaultPartitioner`)
          .concat('DefaultPartitioner'),
      },
      'storage.class': {
        why: 'Only a local folder is, and store.url selects it. Remove this key.',
        unless: ['hdfs', 'hdfs3'].map((family) => `io.confluent.connect.${family}.storage.HdfsStorage`),
      },
      'hive.integration': {
        why: "Set it to false, and declare an external Hive table over the topic's folder.",
        unless: ['false'],
      },
      'hdfs.authentication.kerberos': {
        why: 'A local folder needs no Kerberos login. Set it to false.',
        unless: ['false'],
      },
      'topic.capture.groups.regex': { why: 'Remove it; topics.dir may hold ${topic}.' },
      'directory.delim': { why: 'Folders are always separated by /. Remove this key.', unless: ['/'] },
      'file.delim': {
        why: 'The parts of a file name are always joined by +. Remove this key.',
        unless: ['+'],
      },
    },
    rules: [
      function* (settings): Iterable<Problem> {
        if (settings['format.class'] === undefined && underUpstreamName(settings['connector.class'])) {
          yield {
            key: 'format.class',
            message: `defaults to Avro for this class, which is not supported. Add "format.class": "${PARQUET_FORMAT}".`,
          };
        }
      },
      function* (settings): Iterable<Problem> {
        if (settings['flush.size'] === undefined && underUpstreamName(settings['connector.class'])) {
          yield {
            key: 'flush.size',
            message: `is required. Add the number of records in a file, such as "flush.size": "${DEFAULT_FLUSH_SIZE}".`,
          };
        }
      },
    ],
  },
);

export type Settings = SettingsOf<typeof spec>;
