import { isLosslessNumber, parse } from 'lossless-json';
import {
  Decimal,
  decimalSchema,
  type Field,
  logicalType,
  parseJson,
  type Schema,
  type Value,
} from '../../../sdk/index.js';
import { SchemaMemo } from '../schema-memo.js';

export interface Typed {
  readonly schema: Schema | null;
  readonly value: Value;
}

const STRING: Schema = { type: 'string', optional: true };
const BOOLEAN: Schema = { type: 'boolean', optional: true };
const INT32: Schema = { type: 'int32', optional: true };
const INT64: Schema = { type: 'int64', optional: true };
const FLOAT64: Schema = { type: 'float64', optional: true };
const NULL: Schema = { type: 'bytes', optional: true };

/** Gives JSON text the schema that Debezium infers for it. A number that a double would round is a Decimal. */
export class JsonExpander {
  readonly #keepsNulls: boolean;
  readonly #rename: (name: string) => string;
  readonly #schemas = new SchemaMemo();

  constructor(keepsNulls: boolean, rename: (name: string) => string) {
    this.#keepsNulls = keepsNulls;
    this.#rename = rename;
  }

  /** Throws for text that is not JSON, and for JSON that no schema describes. */
  expand(text: string, name: string): Typed {
    // Parsed twice, because only the digits as written tell 1.0 from 1, and only parseJson bounds the depth.
    const value = parseJson(text);
    const inferred = this.#infer(parse(text, null, { onDuplicateKey: ({ newValue }) => newValue }), name);
    if (!inferred) throw new RangeError('it is an empty list');
    const schema = this.#schemas.get(JSON.stringify(inferred), () => inferred);
    return { schema, value: this.#conform(value, schema) };
  }

  /** Undefined for what is left out: an empty list, and a null unless those are kept. */
  #infer(node: unknown, path: string | undefined): Schema | undefined {
    if (typeof node === 'string') return STRING;
    if (typeof node === 'boolean') return BOOLEAN;
    if (typeof node !== 'object' || node === null) return this.#keepsNulls ? NULL : undefined;
    if (Array.isArray(node)) return this.#inferList(node, path);
    if (isLosslessNumber(node) && Object.getPrototypeOf(node) !== Object.prototype)
      return numberSchema(node.value);
    const fields: Field[] = [];
    const names = new Set<string>();
    for (const [key, member] of Object.entries(node)) {
      const name = this.#rename(key);
      if (names.has(name)) throw new RangeError(`two of its fields would be named "${name}"`);
      names.add(name);
      const schema = this.#infer(member, path === undefined ? name : `${path}.${name}`);
      if (schema) fields.push({ name, schema });
    }
    return { type: 'struct', name: path, optional: true, fields };
  }

  #inferList(list: readonly unknown[], path: string | undefined): Schema | undefined {
    if (list.length === 0) return undefined;
    const schemas = list.flatMap((item) => this.#infer(item, Array.isArray(item) ? undefined : path) ?? []);
    if (schemas.length === 0) throw new RangeError('a list in it has no item that shows its type');
    return { type: 'array', optional: true, items: schemas.reduce(merge) };
  }

  #conform(value: Value, schema: Schema): Value {
    if (value === null) return null;
    if (schema.type === 'array' && Array.isArray(value))
      return value.map((item) => this.#conform(item, schema.items));
    // An empty list has had no say in the schema, so it may be where something else is expected.
    if (Array.isArray(value)) throw mixed();
    if (schema.type === 'struct') {
      const members = new Map(
        Object.entries(value).map(([key, member]: [string, Value]) => [this.#rename(key), member]),
      );
      return Object.fromEntries(
        schema.fields.map(({ name, schema }) => [name, this.#conform(members.get(name) ?? null, schema)]),
      );
    }
    const logical = logicalType(schema);
    if (logical?.kind === 'decimal' && typeof value === 'bigint') return new Decimal(value, 0);
    return value;
  }
}

function numberSchema(text: string): Schema {
  const value = parseJson(text);
  if (value instanceof Decimal) return decimalSchema(value.scale, undefined, { optional: true });
  if (/[.eE]/.test(text)) return FLOAT64;
  if (typeof value === 'number') return (value | 0) === value ? INT32 : INT64;
  return BigInt.asIntN(64, BigInt(text)) === value ? INT64 : decimalSchema(0, undefined, { optional: true });
}

/** The schema of two items of one list. Objects may have different fields, but nothing may have two types. */
function merge(a: Schema, b: Schema): Schema {
  if (a === NULL || b === NULL) return a === NULL ? b : a;
  if (a.type === 'array' && b.type === 'array') return { ...a, items: merge(a.items, b.items) };
  if (a.type === 'struct' && b.type === 'struct') {
    const fields = new Map(a.fields.map(({ name, schema }) => [name, schema]));
    for (const { name, schema } of b.fields) fields.set(name, merge(fields.get(name) ?? NULL, schema));
    return { ...a, fields: [...fields].map(([name, schema]) => ({ name, schema })) };
  }
  if (a.type !== b.type || a.parameters?.scale !== b.parameters?.scale) throw mixed();
  return a;
}

function mixed(): RangeError {
  return new RangeError('a list in it has items of different types');
}
