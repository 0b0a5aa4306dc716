import {
  BadRecordError,
  type PreviewOutcome,
  type SinkPreview,
  type SinkRecord,
} from '../../../core/sdk/index.js';
import type { SinkSettings } from '../config.js';
import { jobOf, jobOptions } from './jobs.js';

export function preview(settings: SinkSettings, records: readonly SinkRecord[]): SinkPreview {
  const queues = new Set<string>();
  const outcomes = records.map((record): PreviewOutcome => {
    try {
      const job = jobOf(record, settings);
      if (!job) return { skipped: 'It is a tombstone (behavior.on.null.values).' };
      queues.add(job.queue);
      return {
        action: 'add',
        target: job.queue,
        content: `{"name":${JSON.stringify(job.name)},"data":${job.data}}`,
      };
    } catch (error) {
      if (error instanceof BadRecordError) return { refused: error.message };
      throw error;
    }
  });
  const definition = JSON.stringify(jobOptions(settings));
  return { targets: [...queues].map((name) => ({ kind: 'queue', name, definition })), outcomes };
}
