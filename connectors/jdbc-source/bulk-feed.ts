import type { SourceBatch, SourceContext } from '../../core/sdk/index.js';
import type { Feed } from './feed.js';
import type { Planner } from './plan.js';
import { toRecords } from './records.js';

/** Reads everything on every poll. It has no position, so an interrupted pass starts again. */
export function bulkFeed(planner: Planner, topic: string, context: SourceContext): Feed {
  return {
    begin: async () => void (await planner.current()),
    blocker: async () => undefined,
    async *read(): AsyncGenerator<SourceBatch> {
      const plan = await planner.refresh();
      for await (const rows of plan.scan.rows()) {
        yield { records: toRecords(rows, topic, plan, context), positions: [] };
      }
    },
  };
}
