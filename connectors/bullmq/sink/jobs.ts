import type { JobsOptions } from 'bullmq';
import {
  BadRecordError,
  Decimal,
  getField,
  hasLoneSurrogate,
  isStruct,
  type SinkRecord,
  type Value,
} from '../../../core/sdk/index.js';
import { queueNameProblem, type SinkSettings, TOPIC_PLACEHOLDER } from '../config.js';
import { jobData } from './job-data.js';

export interface NewJob {
  readonly record: SinkRecord;
  readonly queue: string;
  readonly name: string;
  readonly data: string;
}

/** Undefined for a tombstone that is skipped. Throws a BadRecordError. */
export function jobOf(record: SinkRecord, settings: SinkSettings): NewJob | undefined {
  if (record.value === null) {
    const behavior = settings['behavior.on.null.values'];
    if (behavior === 'ignore') return undefined;
    if (behavior === 'fail')
      throw new BadRecordError('It is a tombstone. Set behavior.on.null.values to write or ignore.');
  }
  const [queue, name] = [nameOf(record, settings, 'queue.name'), nameOf(record, settings, 'job.name')];
  const problem = queueNameProblem(queue);
  if (problem) throw new BadRecordError(`The name of its queue ${problem} (queue.name, queue.name.field)`);
  if (hasLoneSurrogate(name))
    throw new BadRecordError('The name of its job holds half of a Unicode character (job.name.field)');
  return { record, queue, name, data: jobData(record, settings['job.data']) };
}

function nameOf(
  { topic, value }: SinkRecord,
  settings: SinkSettings,
  key: 'queue.name' | 'job.name',
): string {
  const path = settings[`${key}.field`];
  if (path === undefined || value === null) return settings[key].replaceAll(TOPIC_PLACEHOLDER, () => topic);
  const found = member(value, path) ?? path.split('.').reduce<Value>(member, value);
  if (found === null) throw new BadRecordError(`Its field "${path}" is missing or null (${key}.field)`);
  if (typeof found === 'object' && !(found instanceof Decimal))
    throw new BadRecordError(`Its field "${path}" is not text, a number or a boolean (${key}.field)`);
  return found.toString();
}

function member(value: Value, name: string): Value {
  if (value instanceof Map) return value.get(name) ?? null;
  return isStruct(value) ? (getField(value, name) ?? null) : null;
}

export function jobOptions(settings: SinkSettings): JobsOptions {
  const {
    'job.backoff.ms': backoff,
    'job.delay.ms': delay,
    'job.priority': priority,
    'job.keep.completed': completed,
    'job.keep.failed': failed,
  } = settings;
  return {
    attempts: settings['job.attempts'],
    ...(backoff > 0 && { backoff: { type: settings['job.backoff.type'], delay: backoff } }),
    ...(delay > 0 && { delay }),
    ...(priority > 0 && { priority }),
    ...(completed !== undefined && { removeOnComplete: { count: completed } }),
    ...(failed !== undefined && { removeOnFail: { count: failed } }),
  };
}
