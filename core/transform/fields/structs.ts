import {
  BadRecordError,
  Decimal,
  didYouMean,
  type Field,
  getField,
  isStruct,
  type Schema,
  setField,
  type Struct,
  type StructSchema,
  type Value,
} from '../../sdk/index.js';
import type { Path } from './path.js';

/** Names a value's kind, and never the value: errors are logged, and a record may hold secrets. */
export function kindOf(value: Value): string {
  if (value === null) return 'null';
  if (typeof value === 'bigint' || value instanceof Decimal) return 'a number';
  if (typeof value !== 'object') return `a ${typeof value}`;
  return value instanceof Uint8Array ? 'bytes' : Array.isArray(value) ? 'an array' : 'an object';
}

function noFields(found: string): BadRecordError {
  const cure =
    found === 'null'
      ? 'To let tombstones by, give the transform a RecordIsTombstone predicate and negate it.'
      : 'Check the converter and the field names, or wrap it with HoistField first.';
  return new BadRecordError(`expected a struct or JSON object, but found ${found}. ${cure}`);
}

export function asStruct(value: Value): Struct {
  if (isStruct(value)) return value;
  if (!(value instanceof Map)) throw noFields(kindOf(value));
  const struct: Struct = {};
  for (const [name, field] of value) {
    if (typeof name !== 'string') throw noFields('a map whose keys are not strings');
    setField(struct, name, field);
  }
  return struct;
}

export function asStructSchema(schema: Schema): StructSchema {
  if (schema.type !== 'struct') throw noFields(`a schema of type ${schema.type}`);
  return schema;
}

export function nameClash(name: string): BadRecordError {
  return new BadRecordError(
    `two fields would be named "${name}". Rename or exclude one with ReplaceField first.`,
  );
}

export function distinct<F extends Pick<Field, 'name'>>(fields: readonly F[]): readonly F[] {
  const seen = new Set<string>();
  for (const { name } of fields) {
    if (seen.has(name)) throw nameClash(name);
    seen.add(name);
  }
  return fields;
}

/** Connect's transforms mostly make a key's or value's new schema required, and give it no default. */
export function required<S extends Schema>(schema: S): S {
  return { ...schema, optional: undefined, defaultValue: undefined };
}

/** Gives a struct whose null fields have their defaults, if `wanted`. */
export function defaultsFiller(schema: StructSchema, wanted: boolean): (value: Value) => Struct {
  const fields = wanted ? schema.fields.filter((field) => (field.schema.defaultValue ?? null) !== null) : [];
  if (fields.length === 0) return asStruct;
  return (value) => {
    const struct = { ...asStruct(value) };
    for (const { name, schema } of fields) {
      setField(struct, name, getField(struct, name) ?? schema.defaultValue ?? null);
    }
    return struct;
  };
}

/** Null where the field, or one on the way to it, is null or absent. */
export function valueAt(value: Value, path: Path): Value {
  let found = value;
  for (const name of path) found = found === null ? null : (getField(asStruct(found), name) ?? null);
  return found;
}

export interface FieldReader {
  readonly schema: Schema;
  /** The field or one on the way to it may be null. */
  readonly nullable: boolean;
  readonly read: (value: Value) => Value;
}

export function fieldReader(root: Schema, path: Path, useDefaults: boolean): FieldReader {
  let schema = root;
  const steps = path.map((name) => {
    const { fields } = asStructSchema(schema);
    const field = fields.find((each) => each.name === name);
    if (!field) {
      const names = fields.map((each) => each.name);
      throw new BadRecordError(`there is no field "${path.join('.')}".${didYouMean(name, names)}`);
    }
    schema = field.schema;
    return { name, optional: schema.optional, fallback: useDefaults ? (schema.defaultValue ?? null) : null };
  });
  const read = (value: Value): Value => {
    let found = value;
    for (const { name, fallback } of steps) {
      found = found === null ? null : (getField(asStruct(found), name) ?? fallback);
    }
    return found;
  };
  return { schema, nullable: steps.some(({ optional }) => optional), read };
}
