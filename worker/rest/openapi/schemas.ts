import { LEVEL_NAMES } from '../../runtime/loggers.js';
import { TARGETS } from '../../runtime/stores/config-store.js';

/** A JSON Schema, as OpenAPI 3.1 takes it. */
export type Shape = Readonly<Record<string, unknown>>;

export const text: Shape = { type: 'string' };
export const int: Shape = { type: 'integer', format: 'int64' };
export const flag: Shape = { type: 'boolean' };
export const ref = (name: string): Shape => ({ $ref: `#/components/schemas/${name}` });
export const listOf = (items: Shape): Shape => ({ type: 'array', items });
export const mapOf = (values: Shape): Shape => ({ type: 'object', additionalProperties: values });
export const oneOf = (...values: readonly string[]): Shape => ({ type: 'string', enum: values });
export const orNull = (shape: Shape): Shape => ({ anyOf: [shape, { type: 'null' }] });

export function object(required: Record<string, Shape>, optional: Record<string, Shape> = {}): Shape {
  return { type: 'object', properties: { ...required, ...optional }, required: Object.keys(required) };
}

const bytes = orNull({ type: 'string', contentEncoding: 'base64' });
const headers = listOf(object({ key: text }, { value: bytes }));
const scalar: Shape = { type: ['string', 'number', 'boolean', 'null'] };
const kind = oneOf('source', 'sink', 'unknown');
const slot = { topic: text, partition: int };
const taskId = object({ connector: text, task: int });
const state = {
  state: oneOf('UNASSIGNED', 'RUNNING', 'PAUSED', 'STOPPED', 'FAILED', 'RESTARTING'),
  worker_id: text,
  version: text,
};

export const SCHEMAS: Readonly<Record<string, Shape>> = {
  Error: object({ error_code: int, message: text }),
  Message: object({ message: text }),
  Health: object({ status: oneOf('healthy', 'starting'), message: text }),
  Config: { ...mapOf(text), description: 'Secrets are shown as ********.' },
  SentConfig: { ...mapOf(scalar), description: 'A value sent back with its mask keeps its secret.' },
  NewConnector: object({ name: text, config: ref('SentConfig') }, { initial_state: oneOf(...TARGETS) }),
  Connector: object({ name: text, config: ref('Config'), tasks: listOf(taskId), type: kind }),
  Task: object({ id: taskId, config: ref('Config') }),
  TaskStatus: object(
    { id: int, ...state, records: int },
    {
      trace: text,
      partitions: listOf(object(slot)),
      standby: flag,
      waiting: text,
      lastProgress: text,
      retrying: object({ reason: text, attempts: int, since: text }),
      counters: mapOf(int),
    },
  ),
  Status: object({
    name: text,
    connector: object(state, { trace: text }),
    tasks: listOf(ref('TaskStatus')),
    type: kind,
  }),
  Offsets: object({ offsets: listOf(object({ partition: mapOf(scalar), offset: orNull(mapOf(scalar)) })) }),
  Plugin: object({
    class: text,
    type: oneOf('source', 'sink', 'transformation', 'predicate', 'converter', 'header_converter'),
    version: text,
  }),
  Definition: object({
    name: text,
    type: text,
    required: flag,
    default_value: orNull(text),
    importance: text,
    documentation: text,
    group: orNull(text),
    width: text,
    display_name: text,
    dependents: listOf(text),
    order: int,
  }),
  Validation: object({
    name: text,
    error_count: int,
    groups: listOf(text),
    configs: listOf(
      object({
        definition: orNull(ref('Definition')),
        value: object({
          name: text,
          value: orNull(text),
          recommended_values: listOf(text),
          errors: listOf(text),
          visible: flag,
        }),
      }),
    ),
  }),
  Level: oneOf(...LEVEL_NAMES),
  Logger: object({ level: ref('Level'), last_modified: orNull(int) }),
  Version: object({ version: int, config: ref('Config'), replacedAt: orNull(text) }),
  Comparison: object({
    standing: oneOf('new', 'same', 'file-changed', 'worker-changed', 'both-changed', 'deleted'),
    differences: listOf(object({ key: text, file: orNull(text), worker: orNull(text) })),
  }),
  Gaps: object({ gaps: listOf(object({ ...slot, from: int, to: int })) }),
  Topic: object({
    name: text,
    id: text,
    internal: flag,
    minInSyncReplicas: int,
    config: mapOf(text),
    partitions: listOf(
      object(
        {
          partition: int,
          leader: orNull(int),
          replicas: listOf(int),
          isr: listOf(int),
          underReplicated: flag,
          startOffset: int,
          stableOffset: int,
          endOffset: int,
          bytes: int,
        },
        { offline: text, adding: listOf(int), removing: listOf(int) },
      ),
    ),
  }),
  NewRecord: object({}, { key: bytes, value: bytes, partition: int, timestamp: int, headers }),
  Record: object({ offset: int, timestamp: int, key: bytes, value: bytes, headers }),
  Group: object({
    id: text,
    state: text,
    members: listOf(
      object(
        { memberId: text, clientId: text, host: text, partitions: listOf(object(slot)) },
        { instanceId: text },
      ),
    ),
    partitions: listOf(
      object({ ...slot, offset: orNull(int), endOffset: int, lag: int, owner: orNull(text) }),
    ),
  }),
  GroupOffsets: object({ offsets: listOf(object({ ...slot, offset: int })) }),
  LogDir: object(
    { path: text, usedBytes: int, freeBytes: int, budgetBytes: orNull(int), reserveBytes: int },
    { broker: int },
  ),
};
