import {
  boolean,
  custom,
  defineConfig,
  duration,
  integer,
  type RawConfig,
  type Setting,
  type SettingsOf,
} from '../sdk/index.js';
import { groupSettings } from './groups/group-config.js';
import { OTHER_BROKER_KEYS } from './other-keys.js';
import { topicConfig, type TopicSettings } from './topic-config.js';
import { MAX_PARTITIONS } from './topic-rules.js';

const [MINUTE_MS, HOUR_MS, DAY_MS] = [60_000, 3_600_000, 86_400_000];

/** Kafka's broker-wide names for the defaults of topic settings. Where several are given, the first listed wins. */
export const TOPIC_DEFAULTS: readonly (readonly [
  brokerKey: string,
  topicKey: keyof TopicSettings,
  unit?: number,
])[] = [
  ['log.cleanup.policy', 'cleanup.policy'],
  ['log.retention.ms', 'retention.ms'],
  ['log.retention.minutes', 'retention.ms', MINUTE_MS],
  ['log.retention.hours', 'retention.ms', HOUR_MS],
  ['log.retention.bytes', 'retention.bytes'],
  ['log.segment.bytes', 'segment.bytes'],
  ['log.roll.ms', 'segment.ms'],
  ['log.roll.hours', 'segment.ms', HOUR_MS],
  ['log.index.interval.bytes', 'index.interval.bytes'],
  ['log.cleaner.delete.retention.ms', 'delete.retention.ms'],
  ['log.cleaner.min.compaction.lag.ms', 'min.compaction.lag.ms'],
  ['log.cleaner.max.compaction.lag.ms', 'max.compaction.lag.ms'],
  ['log.cleaner.min.cleanable.ratio', 'min.cleanable.dirty.ratio'],
  ['message.max.bytes', 'max.message.bytes'],
  ['compression.type', 'compression.type'],
  ['log.message.timestamp.type', 'message.timestamp.type'],
  ['log.message.timestamp.before.max.ms', 'message.timestamp.before.max.ms'],
  ['log.message.timestamp.after.max.ms', 'message.timestamp.after.max.ms'],
  ['min.insync.replicas', 'min.insync.replicas'],
];

/** Checked as the topic's own key would be, and kept as that key's text. */
function topicDefault(topicKey: string, unit: number | undefined): Setting<string | undefined> {
  const parse = (text: string): string => {
    topicConfig.settings[topicKey]?.parse(text);
    return unit === undefined || Number(text) < 0 ? text : String(BigInt(text) * BigInt(unit));
  };
  return custom({ parse }, { optional: true, help: `The default of ${topicKey}.` });
}

export const topicDefaultsConfig = defineConfig(
  Object.fromEntries(
    TOPIC_DEFAULTS.map(([brokerKey, topicKey, unit]) => [brokerKey, topicDefault(topicKey, unit)]),
  ),
);

export function topicDefaultsOf(settings: SettingsOf<typeof topicDefaultsConfig>): RawConfig {
  const defaults: Record<string, string> = {};
  for (const [brokerKey, topicKey] of TOPIC_DEFAULTS) {
    const text = settings[brokerKey];
    if (text !== undefined) defaults[topicKey] ??= text;
  }
  return defaults;
}

export const brokerConfig = defineConfig(
  {
    'num.partitions': integer({
      default: 1,
      min: 1,
      max: MAX_PARTITIONS,
      help: 'Partitions of a topic made without a count.',
    }),
    'auto.create.topics.enable': boolean({
      default: true,
      help: 'Make a topic when something first writes to it.',
    }),
    'log.disk.budget.bytes': integer({
      default: -1,
      min: -1,
      help: 'Topics take no more once they hold this much in all; -1 sets no budget.',
    }),
    'log.disk.reserve.bytes': integer({
      default: 256 * 2 ** 20,
      min: 0,
      help: 'Topics take no more once the disk has only this much free.',
    }),
    'log.retention.check.interval.ms': duration({
      default: 5_000,
      min: 1,
      help: 'How often to look for segments to roll or drop.',
    }),
    'log.cleaner.backoff.ms': duration({
      default: 15_000,
      min: 1,
      help: 'How often to look for partitions to compact.',
    }),
    'producer.id.expiration.ms': duration({
      default: DAY_MS,
      min: 1,
      help: "How long a partition remembers an idle producer's sequence.",
    }),
    'transaction.max.timeout.ms': duration({
      default: 15 * MINUTE_MS,
      min: 1,
      help: 'The longest transaction time-out that a producer may ask for.',
    }),
    'transaction.abort.timed.out.transaction.cleanup.interval.ms': duration({
      default: 10_000,
      min: 1,
      help: 'How often to look for transactions that have timed out and ids that have expired.',
    }),
    'transactional.id.expiration.ms': duration({
      default: 7 * DAY_MS,
      min: 1,
      help: 'How long an unused transactional id is remembered.',
    }),
    'transactional.id.max.count': integer({
      default: 100_000,
      min: 1,
      help: 'The most transactional ids that are remembered; a further one is refused.',
    }),
    ...groupSettings,
  },
  OTHER_BROKER_KEYS,
);

export type BrokerSettings = SettingsOf<typeof brokerConfig>;

export type GroupLimits = Pick<BrokerSettings, keyof typeof groupSettings>;
