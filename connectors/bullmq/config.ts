import {
  choice,
  custom,
  defineConfig,
  duration,
  hasLoneSurrogate,
  integer,
  keyStoreSettings,
  otherTlsKeys,
  type Problem,
  secret,
  type SettingsOf,
  string,
  type ValuesOf,
} from '../../core/sdk/index.js';
import { parseAddress, secretsInAddress } from './address.js';

export const TOPIC_PLACEHOLDER = '${topic}';
/** BullMQ's PRIORITY_LIMIT. */
const MAX_PRIORITY = 2 ** 21 - 1;

const REDIS_SETTINGS = {
  'redis.url': custom(
    { parse: parseAddress, secrets: secretsInAddress },
    { help: 'The server, as redis://[user:password@]host[:port][/database]. With rediss:// it uses TLS.' },
  ),
  'redis.username': string({ optional: true, help: 'Overrides a user in the URL.' }),
  'redis.password': secret({ optional: true, help: 'Overrides a password in the URL.' }),
  ...keyStoreSettings('redis.'),
  'queue.prefix': string({ default: 'bull', help: "BullMQ's prefix option: the start of every Redis key." }),
};
export type RedisSettings = ValuesOf<typeof REDIS_SETTINGS>;

function* tlsNeedsItsScheme(settings: RedisSettings): Iterable<Problem> {
  if (settings['redis.url'].isSecure) return;
  for (const key of [
    'redis.ssl.truststore.location',
    'redis.ssl.truststore.certificates',
    'redis.ssl.keystore.location',
    'redis.ssl.keystore.key',
    'redis.ssl.enabled.protocols',
  ] as const) {
    if (settings[key] !== undefined)
      yield { key, message: 'is for TLS, so redis.url must start with rediss://.' };
  }
}

export function queueNameProblem(name: string): string | undefined {
  if (name === '') return 'is empty';
  if (name.includes(':')) return "has a colon, which BullMQ does not allow in a queue's name";
  return hasLoneSurrogate(name) ? 'holds half of a Unicode character' : undefined;
}

function queueName(text: string): string {
  const problem = queueNameProblem(text);
  if (problem) throw new Error(`"${text}" ${problem}.`);
  return text;
}

function template(text: string): string {
  if (text.replaceAll(TOPIC_PLACEHOLDER, '').includes('${'))
    throw new Error(`"${text}" has a placeholder other than ${TOPIC_PLACEHOLDER}.`);
  return text;
}

export const sinkSpec = defineConfig(
  {
    ...REDIS_SETTINGS,
    'queue.name': custom(
      { parse: (text) => queueName(template(text)) },
      { default: TOPIC_PLACEHOLDER, help: "The queue to add to. ${topic} stands for the record's topic." },
    ),
    'queue.name.field': string({
      optional: true,
      help: 'A field of the value, such as source.table, that names the queue. A tombstone goes by queue.name.',
    }),
    'queue.max.depth': integer({
      default: 100_000,
      min: 1,
      help: 'The sink waits while a queue has this many waiting, prioritized and delayed jobs.',
    }),
    'job.name': custom(
      { parse: template },
      { default: TOPIC_PLACEHOLDER, help: "Each job's name. ${topic} stands for the record's topic." },
    ),
    'job.name.field': string({
      optional: true,
      help: 'A field of the value, such as op, that names the job. A tombstone goes by job.name.',
    }),
    'job.data': choice(['value', 'record'], {
      default: 'value',
      help: "A job's data: the value alone, or {key, value, headers, topic, partition, offset, timestamp}.",
    }),
    'job.attempts': integer({
      default: 1,
      min: 1,
      help: 'How often workers try a job before it has failed.',
    }),
    'job.backoff.type': choice(['fixed', 'exponential'], {
      default: 'fixed',
      help: 'Whether the wait between attempts stays the same, or doubles.',
    }),
    'job.backoff.ms': duration({ default: 0, help: 'The wait before the second attempt.' }),
    'job.delay.ms': duration({ default: 0, help: 'How long after it is added a job may start.' }),
    'job.priority': integer({
      default: 0,
      min: 0,
      max: MAX_PRIORITY,
      help: 'Lower numbers run first. Jobs with 0 have no priority, and run before all that have one.',
    }),
    'job.keep.completed': integer({
      optional: true,
      min: 0,
      help: 'How many completed jobs the queue keeps (removeOnComplete). Left out, the worker decides.',
    }),
    'job.keep.failed': integer({
      optional: true,
      min: 0,
      help: 'How many failed jobs the queue keeps (removeOnFail). Left out, the worker decides.',
    }),
    'behavior.on.null.values': choice(['write', 'ignore', 'fail'], {
      default: 'write',
      help: 'A tombstone becomes a job whose value is null, is skipped, or is a bad record.',
    }),
  },
  {
    ...otherTlsKeys('redis.'),
    rules: [
      (settings) => tlsNeedsItsScheme(settings),
      function* (settings) {
        if (settings['job.backoff.type'] === 'exponential' && settings['job.backoff.ms'] === 0)
          yield { key: 'job.backoff.ms', message: 'must be above 0 for an exponential backoff.' };
      },
    ],
  },
);
export type SinkSettings = SettingsOf<typeof sinkSpec>;

export const sourceSpec = defineConfig(
  {
    ...REDIS_SETTINGS,
    'queue.name': custom({ parse: queueName }, { help: 'The queue to take jobs from.' }),
    topic: string({ help: 'The topic to write to.' }),
    'job.lock.ms': duration({
      default: 30_000,
      min: 1_000,
      help: 'How long a lock lasts unless it is renewed: about the time that jobs held at a crash take to come back.',
    }),
    'job.keep.completed': integer({
      optional: true,
      min: 0,
      help: 'How many completed jobs the queue keeps, where a job has no removeOnComplete. Left out, all.',
    }),
  },
  { ...otherTlsKeys('redis.'), rules: [(settings) => tlsNeedsItsScheme(settings)] },
);
export type SourceSettings = SettingsOf<typeof sourceSpec>;
