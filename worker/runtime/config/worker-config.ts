import { availableParallelism } from 'node:os';
import { brokerConfig, topicDefaultsConfig, wireConfig } from '../../../core/cluster/embedded/settings.js';
import {
  boolean,
  defineConfig,
  duration,
  type Findings,
  integer,
  list,
  MAX_TIMER_MS,
  type RawConfig,
  type SettingsOf,
  string,
} from '../../../core/sdk/index.js';
import { checkConverter, CONVERTER_KEYS, ROLES } from './converters.js';
import { merge, parseTogether } from './parse-together.js';
import { BUILT_IN_STEPS, type Steps } from './plugins.js';

const STORED_HERE = 'The worker keeps its state in the data directory.';
const USE_FLAGS = 'The REST address is set by --host and --rest-port.';
const max = Math.floor(MAX_TIMER_MS / 2);

export const workerConfig = defineConfig(
  {
    'key.converter': string({ optional: true, help: 'For connectors that name none.' }),
    'value.converter': string({ optional: true, help: 'For connectors that name none.' }),
    'header.converter': string({ optional: true, help: 'For connectors that name none.' }),
    'schema.registry.stand.in': boolean({
      default: false,
      help: "Use the embedded schema registry whatever a converter's schema.registry.url says.",
    }),
    'offset.flush.interval.ms': duration({
      default: 60_000,
      min: 1,
      help: 'How often a busy sink flushes and commits.',
    }),
    'topic.creation.enable': boolean({ default: true, help: "Whether sources' topic.creation rules apply." }),
    'topic.tracking.enable': boolean({
      default: true,
      help: 'Keep track of the topics that each connector uses.',
    }),
    'topic.tracking.allow.reset': boolean({
      default: true,
      help: "Whether a connector's list of used topics may be emptied over REST.",
    }),
    'plugin.path': list({
      help: 'Files, npm packages and folders of them to load plugins from. Java jars are passed over.',
    }),
    'task.shutdown.graceful.timeout.ms': duration({
      default: 30_000,
      max,
      help: 'How long a task has to flush when it stops or gives up a partition.',
    }),
    'task.retry.backoff.max.ms': duration({
      default: 15_000,
      min: 1,
      help: 'The longest wait before a task is started again after a passing fault.',
    }),
    'task.stuck.timeout.ms': duration({
      default: 60_000,
      min: 500,
      max,
      help: 'How long a task may hog its thread before it is failed.',
    }),
    'task.threads.max': integer({
      default: availableParallelism(),
      min: 1,
      help: 'The most threads that tasks run on.',
    }),
    'task.thread.heap.mb': integer({ default: 1024, min: 32, help: 'The heap of each of those threads.' }),
  },
  {
    delegated: CONVERTER_KEYS,
    inert: {
      'config.storage.*': STORED_HERE,
      'offset.storage.*': STORED_HERE,
      'status.storage.*': STORED_HERE,
      'group.id': 'A worker on the embedded broker is alone.',
      'offset.flush.timeout.ms': 'A commit waits for as long as its fsync takes.',
      listeners: USE_FLAGS,
      'rest.*': USE_FLAGS,
      'log.dir': 'The data directory is set by --data-dir.',
      'log.dirs': 'The data directory is set by --data-dir.',
    },
    refused: {
      'bootstrap.servers': {
        why: 'This version runs only on its embedded broker. Pass --embedded to use that all the same.',
      },
      'config.providers': { why: 'This version has no config providers.' },
      'exactly.once.source.support': { why: 'Delivery is at least once.', unless: ['disabled'] },
    },
  },
);

export type WorkerSettings = SettingsOf<typeof workerConfig>;

export function checkWorkerConfig(config: RawConfig, steps: Steps = BUILT_IN_STEPS): Findings {
  return merge([
    parseTogether([workerConfig, brokerConfig, topicDefaultsConfig, wireConfig], config),
    ...ROLES.map((role) => checkConverter(role, config, {}, steps)),
  ]);
}
