import {
  getField,
  isStruct,
  isVariableScaleDecimal,
  setField,
  type Field,
  type MapSchema,
  type Schema,
  type Struct,
  type StructSchema,
  type Value,
} from '../../../core/sdk/index.js';
import { isNullable } from '../schema/holds.js';
import type { NamedField } from './columns.js';

/** It is never given null. What is not of its schema is passed on, for the encoder to refuse. */
type Convert = (value: Value) => Value;

export interface Reshaped {
  readonly schema: Schema;
  /** Left out where values need no change. */
  readonly convert?: Convert | undefined;
}

export interface Reshaping {
  /** Gives another form for a part of the schema, or undefined to go on into it. */
  readonly part?: (schema: Schema, path: readonly string[]) => Reshaped | undefined;
  readonly names?: (fields: readonly Field[]) => readonly NamedField[];
}

/**
 * Adapts a schema and its values to what a format can express. In every format, a field that a record lacks takes
 * its default, and a field with a default may be NULL, since a NULL is never replaced.
 */
export function reshape(schema: Schema, rules: Reshaping, path: readonly string[] = []): Reshaped {
  const { schema: shape, convert } = rules.part?.(schema, path) ?? reshapeInside(schema, rules, path);
  const { defaultValue = null } = schema;
  if (defaultValue === null) return { schema: shape, convert };
  const traits = { optional: isNullable(schema), defaultValue: apply(convert, defaultValue) };
  return { schema: { ...shape, ...traits }, convert };
}

export function apply(convert: Convert | undefined, value: Value): Value {
  return convert && value !== null ? convert(value) : value;
}

function reshapeInside(schema: Schema, rules: Reshaping, path: readonly string[]): Reshaped {
  switch (schema.type) {
    case 'struct':
      return isVariableScaleDecimal(schema) ? { schema } : reshapeStruct(schema, rules, path);
    case 'map':
      return reshapeMap(schema, rules, path);
    case 'array': {
      const { schema: items, convert } = reshape(schema.items, rules, path);
      return {
        schema: { ...schema, items },
        convert:
          convert && ((list) => (Array.isArray(list) ? list.map((item) => apply(convert, item)) : list)),
      };
    }
    default:
      return { schema };
  }
}

function reshapeMap(schema: MapSchema, rules: Reshaping, path: readonly string[]): Reshaped {
  const [keys, values] = [reshape(schema.keys, rules, path), reshape(schema.values, rules, path)];
  const convert: Convert = (map) => {
    const entries = map instanceof Map ? [...map] : isStruct(map) ? Object.entries(map) : undefined;
    const converted = entries?.map(
      ([key, item]) => [apply(keys.convert, key), apply(values.convert, item)] as const,
    );
    return converted ? new Map(converted) : map;
  };
  return {
    schema: { ...schema, keys: keys.schema, values: values.schema },
    convert: (keys.convert ?? values.convert) && convert,
  };
}

function reshapeStruct(schema: StructSchema, rules: Reshaping, path: readonly string[]): Reshaped {
  const named =
    rules.names?.(schema.fields) ?? schema.fields.map((field) => ({ ...field, column: field.name }));
  const fields = named.map(({ name, column, schema }) => ({
    name,
    column,
    whenAbsent: schema.defaultValue ?? null,
    ...reshape(schema, rules, [...path, name]),
  }));
  const copy = (struct: Struct): Struct => {
    const result: Struct = {};
    for (const { name, column, whenAbsent, convert } of fields) {
      const value = getField(struct, name);
      setField(result, column, apply(convert, value === undefined ? whenAbsent : value));
    }
    return result;
  };
  const alwaysChanges = fields.some(({ name, column, convert }) => convert ?? name !== column);
  const withDefaults = fields.filter(({ whenAbsent }) => whenAbsent !== null);
  const changes = (struct: Struct): boolean =>
    alwaysChanges || withDefaults.some(({ name }) => !Object.hasOwn(struct, name));
  const convert: Convert = (value) => (isStruct(value) && changes(value) ? copy(value) : value);
  return {
    schema: { ...schema, fields: fields.map(({ column, schema }) => ({ name: column, schema })) },
    convert: alwaysChanges || withDefaults.length > 0 ? convert : undefined,
  };
}
