import { CHECKS } from '../../runtime/doctor/report.js';
import type { Operations } from './operation.js';
import { int, listOf, object, oneOf, text } from './schemas.js';

const counts = { records: int, errors: int, deadLetters: int };

export const WATCH_OPERATIONS: Operations = {
  'GET /metrics': {
    id: 'getMetrics',
    summary: "Metrics of the whole group, in Prometheus's text format",
    answers: { 200: null },
  },
  'GET /doctor': {
    id: 'getFindings',
    summary: 'Watch for some seconds (5 by default), then list what is wrong and how to cure it',
    query: { seconds: int },
    answers: {
      200: object({
        findings: listOf(
          object({
            check: oneOf(...CHECKS),
            severity: oneOf('critical', 'warning'),
            subject: object({ kind: oneOf('connector', 'topic', 'disk'), name: text }),
            cause: text,
            cure: text,
            commands: listOf(text),
          }),
        ),
        watchedSeconds: int,
        problems: listOf(text),
      }),
    },
  },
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
