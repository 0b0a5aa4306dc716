import { isDeepStrictEqual } from 'node:util';
import { perSchema, type Schema, type StructSchema } from './schema.js';
import { isStruct, type Struct, type Value } from './value.js';

const ROW_OPERATIONS = new Set<Value | undefined>(['c', 'r', 'u', 'd']);

/** Whether a value has the fields of Debezium's envelope around a change to a row, or a truncate. */
export function hasEnvelopeShape(value: Value): value is Struct {
  if (!isStruct(value) || !isStruct(value.source)) return false;
  return value.op === 't' || (ROW_OPERATIONS.has(value.op) && ('after' in value || 'before' in value));
}

export type RowSchemas = Readonly<Record<'before' | 'after', StructSchema | null>>;

/** The schemas of an envelope's rows. They are one object, unless a transform has reshaped only one of them. */
export const rowSchemasOf = perSchema((envelope: Schema): RowSchemas => {
  const [before = null, after = null] = ['before', 'after'].map((side) => {
    const field = envelope.type === 'struct' ? envelope.fields.find(({ name }) => name === side) : undefined;
    return field?.schema.type === 'struct' ? field.schema : null;
  });
  return { before: !before || isDeepStrictEqual(before.fields, after?.fields) ? after : before, after };
});
