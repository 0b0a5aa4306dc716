import {
  BadRecordError,
  getField,
  hasEnvelopeShape,
  isStruct,
  type PassingRecord,
  perSchema,
  type Schema,
  type Struct,
  type StructSchema,
  type Value,
} from '../../sdk/index.js';

/** The record's value if it is a change event: by its schema's name as upstream, or without one by its shape. */
export function envelopeOf({ value, valueSchema }: PassingRecord): Struct | undefined {
  if (valueSchema?.name?.endsWith('.Envelope')) return isStruct(value) ? value : undefined;
  if (hasEnvelopeShape(value)) return value;
  if (
    valueSchema === null &&
    isStruct(value) &&
    'schema' in value &&
    hasEnvelopeShape(value.payload ?? null)
  ) {
    throw new BadRecordError(
      'the change event is still inside "schema" and "payload". Set value.converter.schemas.enable=true.',
    );
  }
  return undefined;
}

/** Whether an event deletes its row. Where a transform has removed `op`, a null in `after` shows it. */
export function isDeletion({ op, after }: Struct): boolean {
  return op === undefined ? after === null : op === 'd';
}

const fieldsByName = perSchema(
  ({ fields }: StructSchema) => new Map(fields.map(({ name, schema }) => [name, schema])),
);

/** Null without a schema, and for a field that the schema lacks. */
export function schemaAt(parent: Schema | null, name: string): Schema | null {
  return (parent?.type === 'struct' && fieldsByName(parent).get(name)) || null;
}

/** Undefined for a field that is absent, and within anything that is not a struct. */
export function valueAt(parent: Value | undefined, name: string): Value | undefined {
  return isStruct(parent) ? getField(parent, name) : undefined;
}
