import { BadRecordError, type SinkRecord } from '../../../core/sdk/index.js';
import type { Step, Translator } from '../translator.js';

export type Judged = Step | { readonly action: 'refuse'; readonly reason: string };

/** What a task would make of each record, put in the words of `describe`. */
export async function judgeEach<T>(
  translator: Translator,
  records: readonly SinkRecord[],
  describe: (step: Judged, record: SinkRecord) => T,
): Promise<T[]> {
  const results: T[] = [];
  for (const record of records) {
    try {
      let step;
      while ((step = translator.translate(record)) instanceof Promise) await step;
      results.push(describe(step, record));
    } catch (error) {
      if (!(error instanceof BadRecordError)) throw error;
      results.push(describe({ action: 'refuse', reason: error.message }, record));
    }
  }
  return results;
}
