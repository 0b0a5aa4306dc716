import type { Value } from './value.js';

export const PRIMITIVE_TYPES = [
  'int8',
  'int16',
  'int32',
  'int64',
  'float32',
  'float64',
  'boolean',
  'string',
  'bytes',
] as const;

export type PrimitiveType = (typeof PRIMITIVE_TYPES)[number];

/** What any schema may carry besides its type. */
export interface SchemaTraits {
  readonly optional?: boolean;
  readonly name?: string;
  readonly version?: number;
  readonly doc?: string;
  readonly parameters?: Readonly<Record<string, string>>;
  readonly defaultValue?: Value;
}

export interface PrimitiveSchema extends SchemaTraits {
  readonly type: PrimitiveType;
}

export interface ArraySchema extends SchemaTraits {
  readonly type: 'array';
  readonly items: Schema;
}

export interface MapSchema extends SchemaTraits {
  readonly type: 'map';
  readonly keys: Schema;
  readonly values: Schema;
}

export interface Field {
  readonly name: string;
  readonly schema: Schema;
}

export interface StructSchema extends SchemaTraits {
  readonly type: 'struct';
  readonly fields: readonly Field[];
}

/**
 * Kafka Connect's schema, as immutable plain data. Make one and share it between records: whatever is
 * derived from a schema is cached by its identity. Two equal schemas may still be different objects.
 */
export type Schema = PrimitiveSchema | ArraySchema | MapSchema | StructSchema;

/** Wraps a derivation (an encoder, a mapping, a file layout) so that it runs once for each schema object. */
export function perSchema<S extends Schema, T>(derive: (schema: S) => T): (schema: S) => T {
  const derived = new WeakMap<S, T>();
  return (schema) => {
    let result = derived.get(schema);
    if (result === undefined) derived.set(schema, (result = derive(schema)));
    return result;
  };
}
