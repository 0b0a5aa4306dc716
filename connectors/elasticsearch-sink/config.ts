import {
  boolean,
  choice,
  custom,
  defineConfig,
  duration,
  integer,
  keyStoreSettings,
  list,
  MAX_TIMER_MS,
  secret,
  string,
  type SettingsOf,
} from '../../core/sdk/index.js';
import { changeSettings } from '../change-event/settings.js';
import { parseIndexMap } from './index-name.js';
import { parseNodeUrls, passwordsIn } from './node-urls.js';
import { inert, refused } from './other-keys.js';

const timeout = { min: 1, max: MAX_TIMER_MS };

export const spec = defineConfig(
  {
    'connection.url': custom(
      { type: 'LIST', parse: parseNodeUrls, secrets: passwordsIn },
      { help: 'Addresses of nodes of one cluster, such as http://localhost:9200.' },
    ),
    'connection.username': string({
      optional: true,
      help: 'User for basic login. Overrides one in the URL.',
    }),
    'connection.password': secret({ optional: true, help: 'Password for basic login.' }),
    'connection.compression': boolean({ default: false, help: 'Compress requests with gzip.' }),
    'elastic.security.protocol': choice(['PLAINTEXT', 'SSL'], {
      default: 'PLAINTEXT',
      help: 'SSL insists that connection.url is https.',
    }),
    ...keyStoreSettings('elastic.https.'),

    ...changeSettings,
    'cdc.one.table.per.topic': boolean({
      default: false,
      help: 'Promises that no topic holds two tables, so that a truncate may be applied though its topic was renamed.',
    }),

    'topic.index.map': custom(
      { type: 'LIST', parse: parseIndexMap },
      { optional: true, help: 'Pairs of topic:index, for topics whose index has another name.' },
    ),
    'key.ignore': boolean({ default: false, help: 'Make ids from topic+partition+offset, not from keys.' }),
    'topic.key.ignore': list({ help: 'Topics for which key.ignore is true.' }),
    'key.ignore.id.strategy': choice(['topic.partition.offset', 'record.key'], {
      default: 'topic.partition.offset',
      help: 'Where ids come from under key.ignore.',
    }),
    'schema.ignore': boolean({ default: false, help: 'Leave the mapping to the server.' }),
    'topic.schema.ignore': list({ help: 'Topics for which schema.ignore is true.' }),
    'compact.map.entries': boolean({
      default: true,
      help: 'Write a map with string keys as an object, not as a list of entries.',
    }),
    'write.method': choice(['insert', 'upsert'], {
      default: 'insert',
      was: ['index.write.method'],
      help: 'Replace the whole document, or merge the fields of the record into it.',
    }),
    'behavior.on.null.values': choice(['fail', 'ignore', 'delete'], {
      default: 'fail',
      help: 'Whether a tombstone is a bad record, is skipped, or deletes its document. Under cdc.mode=apply it always deletes.',
    }),
    'behavior.on.malformed.documents': choice(['fail', 'report', 'warn', 'ignore'], {
      default: 'fail',
      help: 'With warn or ignore, a document that the server refuses never fails the task.',
    }),
    'drop.invalid.message': boolean({
      default: false,
      help: 'If true, a record that cannot be made into a document never fails the task.',
    }),

    'batch.size': integer({
      default: 2000,
      min: 1,
      max: 1_000_000,
      was: ['bulk.max.operations.size'],
      help: 'Most records in one bulk request.',
    }),
    'bulk.size.bytes': integer({
      default: 5 * 1024 * 1024,
      min: -1,
      help: "Most bytes in one bulk request. With -1, only the task's memory bound applies.",
    }),
    'max.in.flight.requests': integer({
      default: 5,
      min: 1,
      max: 1000,
      was: ['bulk.max.concurrent.requests'],
      help: 'Most bulk requests that a task has under way.',
    }),
    'max.buffered.records': integer({
      default: 20_000,
      min: 1,
      help: 'Most records that a task holds, waiting or under way.',
    }),
    'linger.ms': duration({ default: 1, max: MAX_TIMER_MS, help: 'How long a request may wait to fill.' }),

    'max.retries': integer({
      default: 5,
      min: 0,
      help: 'Retries of a request before the task starts again.',
    }),
    'retry.backoff.ms': duration({
      default: 100,
      help: 'Wait before the first retry. It doubles each time.',
    }),
    'connection.timeout.ms': duration({
      default: 1000,
      ...timeout,
      help: 'How long to wait for a connection.',
    }),
    'read.timeout.ms': duration({
      default: 30_000,
      ...timeout,
      help: 'How long to wait for an answer. It doubles each time that it runs out.',
    }),
    'flush.timeout.ms': duration({
      default: 180_000,
      min: 1,
      help: 'The longest wait for an answer, after which the task starts again.',
    }),
    'max.connection.idle.time.ms': duration({
      default: 60_000,
      min: -1,
      help: 'How long an unused connection stays open. With -1, until the server closes it.',
    }),
  },
  {
    inert,
    refused,
    rules: [
      function* (settings) {
        if (settings['cdc.mode'] === 'off' || settings['key.ignore.id.strategy'] === 'record.key') return;
        const message =
          "cannot be used with cdc.mode=apply, which finds a row's document by its key. Remove it.";
        if (settings['key.ignore']) yield { key: 'key.ignore', message };
        if (settings['topic.key.ignore'].length > 0) yield { key: 'topic.key.ignore', message };
      },
      function* ({ 'connection.username': username, 'connection.password': password }) {
        if (username !== undefined && password === undefined) {
          yield { key: 'connection.password', message: 'is required with connection.username.' };
        } else if (username === undefined && password !== undefined) {
          yield { key: 'connection.username', message: 'is required with connection.password.' };
        }
      },
      function* ({ 'elastic.security.protocol': protocol, 'connection.url': nodes }) {
        if (protocol === 'SSL' && nodes.some(({ address }) => address.startsWith('http:'))) {
          yield {
            key: 'connection.url',
            message: 'must start with https:// when elastic.security.protocol is SSL.',
          };
        }
      },
    ],
  },
);

export type Settings = SettingsOf<typeof spec>;
