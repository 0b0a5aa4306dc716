import type { Operations } from './operation.js';
import { flag, int, listOf, object, oneOf, orNull, ref, text } from './schemas.js';

const shown = orNull(
  object(
    { format: oneOf('json', 'avro', 'protobuf', 'json-schema', 'text', 'bytes'), text },
    { bytes: int, schemaId: int, truncated: flag, problem: text },
  ),
);
const content = { key: shown, value: shown, headers: listOf(object({ key: text, value: shown })) };
const place = { partition: int, offset: int };

const step = object(
  { connector: text, stage: oneOf('read', 'transform', 'bytes', 'converted', 'sink') },
  {
    alias: text,
    record: object(
      { topic: text, ...content },
      { ...place, timestamp: int, keySchema: text, valueSchema: text },
    ),
    outcome: object(
      {},
      { action: text, target: text, key: text, content: text, skipped: text, refused: text },
    ),
    dropped: flag,
    error: text,
  },
);

const preview = object({
  records: listOf(object({ steps: listOf(step) })),
  targets: listOf(object({ connector: text, kind: text, name: text }, { exists: flag, definition: text })),
  problems: listOf(object({ connector: text, message: text })),
  notes: listOf(text),
});

const letter = object(
  {
    id: text,
    cause: text,
    state: oneOf('open', 'written', 'superseded', 'filtered', 'dismissed'),
    timestamp: int,
    ...content,
  },
  { stage: text, message: text, origin: object({ topic: text }, place) },
);

const counts = { open: int, settled: int };
const cause = object({ id: text, message: text, ...counts, first: int, last: int }, { stage: text });

export const RECORD_OPERATIONS: Operations = {
  'POST /preview': {
    id: 'preview',
    summary: 'A few real records at each step of these connectors. Nothing is changed',
    body: object(
      { connectors: listOf(object({ name: text }, { config: ref('SentConfig') })) },
      { records: int },
    ),
    answers: { 200: preview },
  },
  'GET /connectors/{name}/dead-letters': {
    id: 'listDeadLetters',
    summary: 'Its dead letters by cause, and a page of them with their records decoded',
    query: { cause: text, state: oneOf('open', 'all'), limit: int, after: text },
    answers: {
      200: object(
        {
          ...{ topic: orNull(text), replayable: flag, ...counts },
          ...{ causes: listOf(cause), letters: listOf(letter), notes: listOf(text) },
        },
        { next: text },
      ),
    },
  },
  'POST /connectors/{name}/dead-letters/replay': {
    id: 'replayDeadLetters',
    summary: 'Have this sink write its open dead letters, but for those that a later record has superseded',
    body: object({}, { cause: text, ids: listOf(text), force: flag, after: text }),
    answers: {
      200: object(
        {
          ...{ written: int, superseded: int, filtered: int, stillOpen: int },
          left: listOf(object({ id: text, reason: text })),
        },
        { next: text },
      ),
    },
  },
  'POST /connectors/{name}/dead-letters/dismiss': {
    id: 'dismissDeadLetters',
    summary: 'Close open dead letters without writing them',
    body: object({}, { cause: text, ids: listOf(text) }),
    answers: { 200: object({ dismissed: int }) },
  },
  'GET /connectors/{name}/dead-letters/{id}': {
    id: 'getDeadLetter',
    summary: 'One dead letter, with its record decoded',
    answers: { 200: letter },
  },
  'GET /topics/{topic}/partitions/{partition}/decoded': {
    id: 'readDecodedRecords',
    summary:
      'Records as text, through the schema registry where they name a schema. Without an offset, the newest',
    query: { offset: int, limit: int },
    answers: {
      200: object({ records: listOf(object({ offset: int, timestamp: int, ...content })), nextOffset: int }),
    },
  },
};
