import type { CodecName } from '../log/batch/compression.js';
import { MAX_BATCH_BYTES } from '../log/batch/header.js';
import type { LogConfig } from '../log/log-config.js';
import {
  choice,
  custom,
  declaredKeys,
  defineConfig,
  didYouMean,
  duration,
  integer,
  parseConfig,
  type Problem,
  type RawConfig,
  type SettingsOf,
  splitList,
} from '../sdk/index.js';
import { OTHER_TOPIC_KEYS } from './other-keys.js';

const DAY_MS = 24 * 60 * 60 * 1000;

function parsePolicy(text: string): readonly string[] {
  const policies = splitList(text.toLowerCase());
  if (policies.length > 0 && policies.every((policy) => policy === 'delete' || policy === 'compact'))
    return policies;
  throw new Error(`"${text}" is not delete, compact or "compact,delete".`);
}

function parseRatio(text: string): number {
  if (Number(text) >= 0 && Number(text) <= 1) return Number(text);
  throw new Error(`"${text}" is not a number from 0 to 1.`);
}

/** Kafka's topic settings, with Kafka's defaults. */
export const topicConfig = defineConfig(
  {
    'cleanup.policy': custom(
      { type: 'LIST', parse: parsePolicy },
      {
        default: ['delete'],
        help: 'delete drops old segments; compact keeps the last record of each key; or both.',
      },
    ),
    'retention.ms': duration({
      default: 7 * DAY_MS,
      min: -1,
      help: 'Drop a segment once its newest record is this old; -1 never does.',
    }),
    'retention.bytes': integer({
      default: -1,
      min: -1,
      help: 'Drop the oldest segments of a partition past this size; -1 never does.',
    }),
    'segment.bytes': integer({
      default: 2 ** 30,
      min: 14,
      max: 2 ** 31 - 1,
      help: 'Start a new segment at this size.',
    }),
    'segment.ms': duration({ default: 7 * DAY_MS, min: 1, help: 'Start a new segment at this age.' }),
    'index.interval.bytes': integer({ default: 4096, min: 0, help: 'Bytes between index entries.' }),
    'delete.retention.ms': duration({
      default: DAY_MS,
      help: 'How long a tombstone outlives its first compaction.',
    }),
    'min.compaction.lag.ms': duration({ default: 0, help: 'Leave records younger than this uncompacted.' }),
    'max.compaction.lag.ms': duration({
      default: Number.MAX_SAFE_INTEGER,
      min: 1,
      help: 'Compact records of this age, however little of the log is new.',
    }),
    'min.cleanable.dirty.ratio': custom(
      { parse: parseRatio },
      { default: 0.5, help: 'Compact once this share of the closed segments is new.' },
    ),
    'max.message.bytes': integer({
      default: 1_048_588,
      min: 0,
      max: MAX_BATCH_BYTES,
      help: 'The largest record batch that the topic takes.',
    }),
    'compression.type': choice(['producer', 'uncompressed', 'gzip', 'snappy', 'lz4', 'zstd'], {
      default: 'producer',
      help: "The codec that connectors write with. A client's batches are stored as sent.",
    }),
    'message.timestamp.type': choice(['CreateTime', 'LogAppendTime'], {
      default: 'CreateTime',
      help: "Whether a record keeps its producer's timestamp or gets the broker's.",
    }),
    'message.timestamp.before.max.ms': duration({
      default: Number.MAX_SAFE_INTEGER,
      help: "How far in the past a Kafka client's timestamp may be.",
    }),
    'message.timestamp.after.max.ms': duration({
      default: 3_600_000,
      help: "How far in the future a Kafka client's timestamp may be.",
    }),
    'min.insync.replicas': integer({
      default: 1,
      min: 1,
      help: 'There is one replica, so above 1 every write with acks=all is refused.',
    }),
  },
  OTHER_TOPIC_KEYS,
);

export type TopicSettings = SettingsOf<typeof topicConfig>;

/** Unlike a connector's, a topic's unknown key is an error, as in Kafka. */
export function topicConfigProblems(config: RawConfig): Problem[] {
  const { errors, unknown } = parseConfig(topicConfig, config);
  const known = declaredKeys(topicConfig);
  return [
    ...errors,
    ...unknown.map((key) => ({ key, message: `is not a topic setting.${didYouMean(key, known)}` })),
  ];
}

/** The keys that are accepted and have no effect here, each with the reason. */
export function topicConfigWarnings(config: RawConfig): Problem[] {
  return parseConfig(topicConfig, config).warnings;
}

export function logConfigOf(settings: TopicSettings): LogConfig {
  return {
    segmentBytes: settings['segment.bytes'],
    segmentMs: settings['segment.ms'],
    indexIntervalBytes: settings['index.interval.bytes'],
    delete: settings['cleanup.policy'].includes('delete'),
    retentionMs: settings['retention.ms'],
    retentionBytes: settings['retention.bytes'],
    compact: settings['cleanup.policy'].includes('compact'),
    deleteRetentionMs: settings['delete.retention.ms'],
    minCompactionLagMs: settings['min.compaction.lag.ms'],
    maxCompactionLagMs: settings['max.compaction.lag.ms'],
    minCleanableDirtyRatio: settings['min.cleanable.dirty.ratio'],
  };
}

export function codecOf({ 'compression.type': type }: TopicSettings): CodecName {
  return type === 'producer' || type === 'uncompressed' ? 'none' : type;
}
