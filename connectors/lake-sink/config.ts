import {
  boolean,
  choice,
  type ConfigSpec,
  defineConfig,
  duration,
  integer,
  type Problem,
  type Setting,
  type SettingsOf,
} from '../../core/sdk/index.js';
import { changeSettings } from '../change-event/settings.js';
import { storeConfig } from '../storage/config.js';
import type { Family } from './family.js';
import { formatInert, formatProblems, formatRefused, formatSettings } from './formats/config.js';
import { layoutConfig } from './layout/config.js';

const NO_HIVE = 'It only applies to Hive integration, which is off.';

const spec = defineConfig(
  {
    ...storeConfig.settings,
    ...layoutConfig.settings,
    ...formatSettings,
    'format.class': {
      ...formatSettings['keys.format.class'],
      help: "ParquetFormat, AvroFormat, JsonFormat, CsvFormat, ByteArrayFormat or StringFormat, with or without Confluent's package.",
    },
    'flush.size': integer({
      min: 1,
      help: 'How many records of one partition close its files, such as 100000.',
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
    'rotate.size.bytes': integer({
      optional: true,
      min: 1024,
      help: "Closes a partition's files when one of them is about this large.",
    }),
    'schema.compatibility': choice(['NONE', 'BACKWARD', 'FORWARD', 'FULL'], {
      default: 'NONE',
      help: 'Whether records are written under the newest (BACKWARD, FULL) or oldest (FORWARD) schema seen.',
    }),
    'store.kafka.keys': boolean({ default: false, help: 'Writes a file of keys beside each data file.' }),
    'store.kafka.headers': boolean({
      default: false,
      help: 'Writes a file of headers beside each data file.',
    }),
    'behavior.on.null.values': choice(['fail', 'ignore', 'write'], {
      default: 'fail',
      help: 'Whether a tombstone is a bad record, is skipped, or has its key written. Under cdc.mode=apply it is a delete.',
    }),
    ...changeSettings,
  },
  {
    inert: {
      ...storeConfig.inert,
      ...formatInert,
      'logs.dir': 'Commits are recorded in manifests under topics.dir, not in a write-ahead log.',
      'retry.backoff.ms': 'The worker retries a failing task with its own back-off.',
      'shutdown.timeout.ms': NO_HIVE,
      'hive.*': NO_HIVE,
      'schema.generator.class': NO_HIVE,
      'rotate.file.on.partition.change': 'A record for another folder never closes the open files.',
      'partitioner.max.open.files': 'Any number of folders are written within one memory budget.',
      'max.files.scan.limit': 'Manifests say where to resume, so no data files are scanned.',
    },
    refused: {
      ...storeConfig.refused,
      ...layoutConfig.refused,
      ...formatRefused,
      'hive.integration': {
        why: "Set it to false, and declare an external Hive table over the topic's folder.",
        unless: ['false'],
      },
      'report.null.values.to.dlq': {
        why: 'To make tombstones dead letters, set behavior.on.null.values to fail and errors.tolerance to all.',
        unless: ['false'],
      },
    },
    rules: [
      ...(storeConfig.rules ?? []),
      ...(layoutConfig.rules ?? []),
      (settings) =>
        formatProblems(settings, [
          settings['format.class'],
          ...(settings['store.kafka.keys'] ? [settings['keys.format.class']] : []),
          ...(settings['store.kafka.headers'] ? [settings['headers.format.class']] : []),
        ]),
      function* (settings): Iterable<Problem> {
        if (settings['behavior.on.null.values'] === 'write' && !settings['store.kafka.keys']) {
          const message = 'write keeps the key of a tombstone, so it needs store.kafka.keys to be true.';
          yield { key: 'behavior.on.null.values', message };
        }
      },
      function* (settings): Iterable<Problem> {
        if (settings['store.kafka.headers'] && settings['headers.format.class'] === 'bytes') {
          const message = 'ByteArrayFormat cannot hold a list of headers. Use AvroFormat or JsonFormat.';
          yield { key: 'headers.format.class', message };
        }
      },
    ],
  },
);

export type Settings = SettingsOf<typeof spec>;

/** Undefined makes the key required. */
function withDefault<T>(setting: Setting<T>, value: T | undefined): Setting<T> {
  return { ...setting, absent: value === undefined ? undefined : { value } };
}

export function specFor(family: Family): ConfigSpec<Settings> {
  const { settings } = spec;
  return {
    ...spec,
    settings: {
      ...settings,
      'topics.dir': { ...settings['topics.dir'], mayBeEmpty: family.follows === 's3' },
      'format.class': withDefault(settings['format.class'], family.format),
      'flush.size': withDefault(settings['flush.size'], family.flushSize),
    },
  };
}
