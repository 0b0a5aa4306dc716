import { getField, isStruct, perSchema, type Schema, type Value } from '../../../core/sdk/index.js';

/** A field that a setting names. Dots reach into structs and maps, unless a field has the whole name. */
export class FieldPath {
  readonly #steps: readonly string[];

  constructor(readonly name: string) {
    this.#steps = name.split('.');
  }

  /** Undefined where the field is absent. */
  valueIn(row: Value): Value | undefined {
    let value = member(row, this.name);
    if (value !== undefined || this.#steps.length === 1) return value;
    value = row;
    for (const step of this.#steps) value = value === null ? null : member(value, step);
    return value;
  }

  /** Undefined where the schema has no such field. */
  readonly schemaIn = perSchema(
    (row: Schema): Schema | undefined =>
      memberSchema(row.type === 'struct' ? row : undefined, this.name) ??
      this.#steps.reduce(memberSchema, row),
  );
}

function member(value: Value | undefined, name: string): Value | undefined {
  if (isStruct(value)) return getField(value, name);
  return value instanceof Map ? value.get(name) : undefined;
}

function memberSchema(schema: Schema | undefined, name: string): Schema | undefined {
  if (schema?.type === 'map') return schema.values;
  return schema?.type === 'struct' ? schema.fields.find((field) => field.name === name)?.schema : undefined;
}
