import {
  Decimal,
  fromVariableScale,
  isVariableScaleDecimal,
  perSchema,
  type Schema,
  type SinkRecord,
  stringifyJson,
  type StructSchema,
  type Value,
} from '../../../core/sdk/index.js';
import type { SinkSettings } from '../config.js';

/** A job's data, as the JSON text that Redis holds. */
export function jobData(record: SinkRecord, form: SinkSettings['job.data']): string {
  const value = forJavaScript(record.valueSchema, record.value);
  if (form === 'value') return stringifyJson(value);
  return stringifyJson({
    key: forJavaScript(record.keySchema, record.key),
    value,
    headers: record.headers.map((each) => ({ key: each.key, value: forJavaScript(each.schema, each.value) })),
    topic: record.origin.topic,
    partition: record.origin.partition,
    offset: record.stored.offset,
    timestamp: record.timestamp,
  });
}

const fieldSchemas = perSchema(
  ({ fields }: StructSchema) => new Map(fields.map(({ name, schema }) => [name, schema])),
);

/** A worker reads its job with JSON.parse, so a number that a double would round becomes a string. */
function forJavaScript(schema: Schema | null | undefined, value: Value): Value {
  if (typeof value === 'bigint' || value instanceof Decimal) return value.toString();
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return value;
  if (Array.isArray(value)) {
    const items = schema?.type === 'array' ? schema.items : null;
    return value.map((item) => forJavaScript(items, item));
  }
  const [keys, values] = schema?.type === 'map' ? [schema.keys, schema.values] : [];
  if (value instanceof Map) {
    const pairs = [...value].map(([key, item]): [Value, Value] => [
      forJavaScript(keys, key),
      forJavaScript(values, item),
    ]);
    // Keys that have only now become strings must not change the map's shape.
    return [...value.keys()].every((key) => typeof key === 'string') ? new Map(pairs) : pairs;
  }
  const decimal = schema && isVariableScaleDecimal(schema) ? fromVariableScale(value) : undefined;
  if (decimal) return decimal.toString();
  const fields = schema?.type === 'struct' ? fieldSchemas(schema) : undefined;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [name, forJavaScript(fields?.get(name) ?? values, item)]),
  );
}
