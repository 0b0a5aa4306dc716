import type { Operations } from './operation.js';
import { int, listOf, object, oneOf, text } from './schemas.js';

const counts = { records: int, errors: int, deadLetters: int };

export const WATCH_OPERATIONS: Operations = {
  'GET /overview': {
    id: 'getOverview',
    summary: 'One snapshot of all connectors, tasks, lags, topics and disks of the group, for polling',
    answers: {
      200: object({
        at: int,
        backend: oneOf('embedded', 'kafka'),
        connectors: listOf({ type: 'object', properties: { name: text, state: text, ...counts } }),
        topics: listOf({ type: 'object' }),
        disks: listOf({ type: 'object' }),
        problems: listOf(text),
      }),
    },
  },
};
