import type { SerializedRecord } from '../../../core/cluster/client.js';
import { Place } from '../../../core/convert/place.js';
import { schemaToJson } from '../../../core/convert/json/schema-writer.js';
import {
  BadRecordError,
  type Header,
  type Schema,
  type SourceRecord,
  stringifyJson,
  type Value,
} from '../../../core/sdk/index.js';
import { ERROR_HEADER, type Failure } from './rejects.js';
import type { Stage } from './stage.js';

const PRODUCE: Stage = { name: 'KAFKA_PRODUCE', className: 'producer' };

/** Input that the source could not make a record of. It is copied, since the source may reuse its memory. */
export function inputFailure(
  input: Uint8Array | string | undefined,
  error: BadRecordError,
  stage: Stage,
): Failure {
  const value = input === undefined ? null : Buffer.from(input);
  return {
    error,
    stage,
    subject: undefined,
    place: {},
    content: { key: null, value, timestamp: Date.now(), headers: [] },
  };
}

function json(value: Value): Buffer | null {
  return value === null ? null : Buffer.from(stringifyJson(value));
}

function schemaHeader(role: 'key' | 'value', schema: Schema | null): Header[] {
  if (!schema) return [];
  try {
    const text = schemaToJson(schema, new Place({ role, numericDecimals: false, replaceNull: false }));
    return [{ key: `${ERROR_HEADER}${role}.schema`, value: Buffer.from(text) }];
  } catch (error) {
    // The schema itself may be what is wrong with the record.
    if (error instanceof BadRecordError) return [];
    throw error;
  }
}

/** A record that never had bytes. Its dead letter holds it in plain JSON, with its schemas in headers. */
export function recordFailure(record: SourceRecord, error: BadRecordError, stage: Stage): Failure {
  const { topic, partition, key, value, timestamp = Date.now(), headers = [] } = record;
  return {
    error,
    stage,
    subject: `A record for topic "${topic}"`,
    place: { topic, partition },
    content: {
      key: json(key),
      value: json(value),
      timestamp,
      headers: [
        ...headers.map((header) => ({ key: header.key, value: json(header.value) })),
        ...schemaHeader('key', record.keySchema),
        ...schemaHeader('value', record.valueSchema),
      ],
    },
  };
}

/** A converted record that its topic will not take. */
export function produceFailure(record: SerializedRecord, error: BadRecordError): Failure {
  const place = { topic: record.topic, partition: record.partition };
  return { error, stage: PRODUCE, subject: undefined, place, content: record };
}
