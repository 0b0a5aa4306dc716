import { schemaToJson } from '../../../core/convert/json/schema-writer.js';
import { Place } from '../../../core/convert/place.js';
import { BadRecordError, type Connector, type Schema, type SourceRecord } from '../../../core/sdk/index.js';
import { findByClass } from '../config/class-names.js';
import { createConverter } from '../config/converters.js';
import { loadConnectors, loadSteps } from '../config/plugins.js';
import { Decoder } from '../decode/decoder.js';
import { type RegistryCall, registriesOf } from '../decode/registries.js';
import { type JobHost, type TaskSetup, taskSetup } from '../tasks/task-setup.js';
import type { JobSubject } from '../threads/job.js';
import type { DryRegistry } from './dry-registry.js';
import type { Step } from './report.js';

/** What all the connectors of one preview share. */
export interface Stage {
  readonly embedded: RegistryCall;
  readonly dry: DryRegistry;
  /** Masks the secrets of every one of them. */
  readonly redact: (text: string) => string;
  readonly note: (connector: string, message: string) => void;
}

/** A connector's converters and transforms, with no way to a topic and only a dry one to a registry. */
export interface Subject {
  readonly name: string;
  readonly setup: TaskSetup;
  readonly decoder: Decoder;
  readonly stage: Stage;
}

export async function connectorOf({ module, config }: JobSubject): Promise<Connector> {
  return findByClass(await loadConnectors(module), config['connector.class'] ?? '', 'Connector').connector;
}

function noTopics(): never {
  throw new Error('a preview has no topic client');
}

export async function subjectOf(job: JobSubject, stage: Stage, stopping: AbortSignal): Promise<Subject> {
  const name = job.config.name ?? '';
  const real = registriesOf(job, stage.embedded);
  const registries = { key: stage.dry.over(real.key), value: stage.dry.over(real.value) };
  const host: JobHost = {
    topics: { producer: noTopics, consumer: noTopics, partitionCount: noTopics },
    desk: noTopics,
    registry: registries.value,
    emit: (event) => void (event.kind === 'log' && event.level === 'warn' && stage.note(name, event.message)),
    stopping,
  };
  // Standing in, the worker is asked by every converter, also by one within another, whatever URL it has.
  const workerConfig = { ...job.workerConfig, 'schema.registry.stand.in': 'true' };
  const setup = await taskSetup({ ...job, workerConfig, kind: 'sink', taskId: 0 }, host);
  const key = await createConverter('key', job, await loadSteps(job.stepModules), {
    log: setup.context.log,
    registry: { standsIn: true, call: registries.key },
  });
  return { name, setup: { ...setup, key }, decoder: new Decoder(registries, stage.redact), stage };
}

/** The step after which a record looks like this. It is text at once, since the next transform may change the record. */
export function typedStep(
  { name, decoder, stage: { redact } }: Subject,
  at: Pick<Step, 'stage' | 'alias'>,
  record: SourceRecord | null,
): Step {
  if (!record) return { connector: name, ...at, dropped: true };
  const { topic, partition, timestamp, key, value, headers = [] } = record;
  const [keySchema, valueSchema] = [record.keySchema, record.valueSchema].map(
    (schema) => (schema && redact(textOf(schema))) ?? undefined,
  );
  const content = {
    key: decoder.value(key),
    value: decoder.value(value),
    headers: headers.map((header) => ({ key: header.key, value: decoder.value(header.value) })),
  };
  return {
    connector: name,
    ...at,
    record: { topic: redact(topic), partition, timestamp, keySchema, valueSchema, ...content },
  };
}

function textOf(schema: Schema): string {
  try {
    return schemaToJson(schema, new Place({ role: 'value', numericDecimals: false, replaceNull: false }));
  } catch (error) {
    if (error instanceof BadRecordError) return JSON.stringify(error.message);
    throw error;
  }
}
