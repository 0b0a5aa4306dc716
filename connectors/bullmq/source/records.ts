import {
  BadRecordError,
  parseJson,
  type Schema,
  type SourceRecord,
  type Value,
} from '../../../core/sdk/index.js';
import type { SourceSettings } from '../config.js';
import type { HeldJob } from './held-jobs.js';

const STRING: Schema = { type: 'string' };
const INT64: Schema = { type: 'int64' };

/** The job's own time is only a header: as the record's, an old job's would bring retention down on it at once. */
export function recordOf(
  { id, job, text }: Pick<HeldJob, 'id' | 'text'> & { job: Pick<HeldJob['job'], 'name' | 'timestamp'> },
  settings: SourceSettings,
): SourceRecord | BadRecordError {
  const queue = settings['queue.name'];
  let value: Value;
  try {
    value = parseJson(text);
  } catch (error) {
    // A parser's own message quotes the data.
    const why = error instanceof RangeError ? `is past a limit: ${error.message}` : 'is not JSON';
    return new BadRecordError(`The data of job "${id}" in queue "${queue}" ${why}. Mend or remove the job.`);
  }
  return {
    topic: settings.topic,
    key: id,
    keySchema: STRING,
    value,
    valueSchema: null,
    headers: [
      { key: 'bullmq.queue', schema: STRING, value: queue },
      { key: 'bullmq.job.name', schema: STRING, value: job.name ?? '' },
      { key: 'bullmq.job.timestamp', schema: INT64, value: job.timestamp || 0 },
    ],
  };
}
