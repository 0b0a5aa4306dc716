import {
  BadRecordError,
  setField,
  type SourceContext,
  type SourceRecord,
  type Struct,
  type StructSchema,
} from '../../core/sdk/index.js';
import type { Row } from './database.js';
import type { Plan } from './plan.js';

export function toRecords(
  rows: readonly Row[],
  topic: string,
  plan: Plan,
  context: SourceContext,
): SourceRecord[] {
  const { keySchema, valueSchema } = plan;
  const records: SourceRecord[] = [];
  for (const { value, input } of rows) {
    if (value instanceof BadRecordError) context.reject(value, input);
    else records.push({ topic, key: keySchema && keyOf(value, keySchema), keySchema, value, valueSchema });
  }
  return records;
}

function keyOf(value: Struct, schema: StructSchema): Struct {
  const key: Struct = {};
  for (const { name } of schema.fields) setField(key, name, value[name] ?? null);
  return key;
}
