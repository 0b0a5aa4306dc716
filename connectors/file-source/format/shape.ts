import {
  BadRecordError,
  getField,
  setField,
  type Struct,
  type StructSchema,
} from '../../../core/sdk/index.js';
import type { Spelling } from './convert.js';
import type { Row } from './format.js';
import type { DecimalMark } from './numbers.js';
import type { SchemaSettings } from './settings.js';

export interface Shape {
  readonly valueSchema: StructSchema;
  readonly keySchema: StructSchema | null;
}

/** How to name the schemas that are made from a file's own field names. */
export interface Generation {
  readonly valueName: string;
  readonly keyName: string;
  readonly keyFields: readonly string[];
}

export function givenShape(settings: SchemaSettings): Shape | undefined {
  const valueSchema = settings['value.schema'];
  return valueSchema && { valueSchema, keySchema: settings['key.schema'] ?? null };
}

/** Every field is optional text. Files in a row with the same fields share one schema, and so one encoder. */
export function shapeGenerator(generation: Generation | undefined): (names: readonly string[]) => Shape {
  const struct = (names: readonly string[], name: string | undefined): StructSchema => ({
    type: 'struct',
    ...(name !== undefined && { name }),
    fields: names.map((field) => ({ name: field, schema: { type: 'string', optional: true } })),
  });
  let last: { id: string; shape: Shape } | undefined;
  return (names) => {
    const id = JSON.stringify(names);
    if (last?.id === id) return last.shape;
    const keyFields = generation?.keyFields.filter((field) => names.includes(field)) ?? [];
    const keySchema = generation ? struct(keyFields, generation.keyName) : null;
    last = { id, shape: { valueSchema: struct(names, generation?.valueName), keySchema } };
    return last.shape;
  };
}

export function spellingOf(settings: SchemaSettings, otherwise: DecimalMark = 'likely point'): Spelling {
  return {
    mark: settings['parser.decimal.mark'] ?? otherwise,
    formats: settings['parser.timestamp.date.formats'],
    zone: settings['parser.timestamp.timezone'],
  };
}

export function rowOf({ keySchema, valueSchema }: Shape, value: Struct, line: number): Row {
  if (!keySchema) return { key: null, keySchema, value, valueSchema, line };
  const key: Struct = {};
  for (const { name, schema } of keySchema.fields) {
    const part = getField(value, name) ?? null;
    if (part === null && !schema.optional) {
      throw new BadRecordError(`"${name}" has no value, and is not optional in key.schema.`);
    }
    setField(key, name, part);
  }
  return { key, keySchema, value, valueSchema, line };
}
