import type { Operations } from './operation.js';
import { flag, int, listOf, object, oneOf, orNull, text } from './schemas.js';

const slot = { topic: text, partition: int };

const difference = object(
  { kind: oneOf('missing', 'different', 'extra'), in: oneOf('destination', 'topic') },
  {
    ...{ target: text, key: text, ...slot, offset: int, records: int, offsets: listOf(int), detail: text },
    fields: listOf(object({ name: text, expected: orNull(text), found: orNull(text) })),
  },
);

const findings = object({ missing: int, different: int, extra: int, listed: listOf(difference) });

const report = object(
  {
    matches: flag,
    compared: object({
      partitions: listOf(object({ ...slot, from: int, to: int })),
      ...{ records: int, entries: int, files: int, sourceRows: int },
    }),
    differences: findings,
    deadLetters: object({ count: int, listed: listOf(object({ ...slot, offset: int }, { reason: text })) }),
    unexplained: int,
    notes: listOf(text),
  },
  {
    repair: object({ found: findings, written: int, appended: int, removed: int }),
    rebuild: object({
      ...{ alias: text, into: text, previous: listOf(text), swapped: flag },
      offsets: listOf(object({ ...slot, offset: int })),
    }),
  },
);

const run = object(
  {
    ...{ id: text, connector: text, request: { type: 'object' }, startedAt: text },
    state: oneOf('running', 'done', 'failed', 'cancelled'),
  },
  { progress: text, report, error: text },
);

export const VERIFY_OPERATIONS: Operations = {
  'POST /connectors/{name}/verify': {
    id: 'startVerify',
    summary: "Start comparing a sink's destination with its topics",
    body: object({}, { source: flag, repair: flag, removeExtras: flag }),
    answers: { 202: run },
  },
  'POST /connectors/{name}/rebuild': {
    id: 'startRebuild',
    summary: 'Start filling a new index, to which the alias then moves',
    body: object({ into: text }, { alias: text, source: flag }),
    answers: { 202: run },
  },
  'GET /connectors/{name}/runs': {
    id: 'listRuns',
    summary: 'Its recent verifies and rebuilds, newest first, without their reports',
    answers: { 200: listOf(run) },
  },
  'GET /connectors/{name}/runs/{id}': {
    id: 'getRun',
    summary: 'A verify or rebuild, once it has ended or waitMs have passed',
    query: { waitMs: int },
    answers: { 200: run },
  },
  'DELETE /connectors/{name}/runs/{id}': {
    id: 'cancelRun',
    summary: 'Cancel a verify or rebuild',
    answers: { 200: run },
  },
};
