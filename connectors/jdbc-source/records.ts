import {
  BadRecordError,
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
  const keyOf = keySchema && keyMaker(keySchema);
  const records: SourceRecord[] = [];
  for (const { value, input } of rows) {
    if (value instanceof BadRecordError) context.reject(value, input);
    else records.push({ topic, key: keyOf && keyOf(value), keySchema, value, valueSchema });
  }
  return records;
}

function keyMaker({ fields }: StructSchema): (value: Struct) => Struct {
  const names = fields.map(({ name }) => name);
  // Copies of one template share a hidden class, and own every field, even one named __proto__.
  const template: Struct = Object.fromEntries(names.map((name) => [name, null]));
  return (value) => {
    const key = { ...template };
    for (const name of names) key[name] = value[name] ?? null;
    return key;
  };
}
