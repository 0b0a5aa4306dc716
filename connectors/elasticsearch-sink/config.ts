import {
  boolean,
  choice,
  defineConfig,
  duration,
  integer,
  list,
  MAX_TIMER_MS,
  type ValuesOf,
} from '../../core/sdk/index.js';
import { changeSettings } from '../change-event/settings.js';
import { connectionSettings } from './settings/connection.js';
import { inert, refused } from './settings/other-keys.js';
import { rules } from './settings/rules.js';
import { targetSettings } from './settings/target.js';

const settings = {
  ...connectionSettings,
  ...targetSettings,
  ...changeSettings,
  'cdc.one.table.per.topic': boolean({
    default: false,
    help: 'Promises that no topic holds two tables, so that a truncate may be applied though its topic was renamed.',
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
};

export type Settings = ValuesOf<typeof settings>;

export const spec = defineConfig(settings, { inert, refused, rules });
