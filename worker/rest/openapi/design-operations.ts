import type { Operations } from './operation.js';
import { flag, int, listOf, mapOf, object, oneOf, text } from './schemas.js';

const rates = { writeRate: int, readRate: int };

export const DESIGN_OPERATIONS: Operations = {
  'POST /plan': {
    id: 'planCapacity',
    summary:
      'Partitions, tasks and disk for a target in bytes a second; with no rate given, it measures both',
    body: object(
      { target: int },
      {
        ...rates,
        consumers: int,
        headroomPercent: int,
        retentionMs: int,
        replicationFactor: int,
        brokers: int,
      },
    ),
    answers: {
      200: object(
        {
          partitions: int,
          decidedBy: oneOf('writing', 'reading', 'consumers'),
          sourceTasks: int,
          sinkTasks: int,
          retentionMs: int,
          diskBytes: int,
          diskBytesPerBroker: int,
          warnings: listOf(text),
          measured: flag,
        },
        rates,
      ),
    },
  },
  'POST /init': {
    id: 'draftPipeline',
    summary: 'Inspect a database, and draft the configs that would copy it; nothing is created',
    body: object(
      { database: text, destination: text },
      { name: text, password: text, tables: listOf(text), poll: flag },
    ),
    answers: {
      200: object({
        connectors: listOf(object({ name: text, config: mapOf(text) })),
        workerConfig: mapOf(text),
        variables: listOf(object({ name: text, holds: text })),
        tables: listOf(object({ name: text, included: flag, how: text })),
        notes: listOf(text),
      }),
    },
  },
};
