import {
  BadRecordError,
  DATE_SCHEMA,
  decimalSchema,
  getField,
  MAX_DECIMAL_DIGITS,
  TIME_SCHEMA,
  TIMESTAMP_SCHEMA,
  type Schema,
  type Value,
} from '../../sdk/index.js';
import { MAX_DEPTH } from '../binary/reader.js';
import type { Place } from '../place.js';
import { MAX_SCHEMA_PARTS, unusableSchema } from '../registry/format.js';
import { defined, integerOf, textOf, textsIn } from '../registry/json-members.js';
import { simpleName } from '../registry/names.js';
import { withTraits } from '../registry/traits.js';
import { defaultFromAvro } from './defaults.js';
import * as avro from './types.js';

/** Connect has no type for a field that is always null. */
const ALWAYS_NULL: Schema = { type: 'string', optional: true };

/** The Connect schema that Confluent's converter makes of an Avro type. Undefined if the type contains itself. */
export function connectSchemaOf(
  type: avro.AvroType,
  options: avro.AvroOptions,
  root: Place,
  version?: number,
): Schema | undefined {
  const translator = new Translator(options, root);
  const schema = translator.schema(type);
  return translator.isRecursive ? undefined : withTraits(schema, { version: schema.version ?? version });
}

class Translator {
  isRecursive = false;
  readonly #open = new Set<avro.AvroType>();
  #parts = 0;

  constructor(
    private readonly options: avro.AvroOptions,
    private readonly root: Place,
  ) {}

  schema(type: avro.AvroType, fieldDefault: Value = null): Schema {
    if (++this.#parts > MAX_SCHEMA_PARTS || this.#open.size > MAX_DEPTH)
      return unusableSchema(this.root, 'it is too large, or nested too deeply');
    if (this.#open.has(type)) {
      this.isRecursive = true;
      return ALWAYS_NULL;
    }
    this.#open.add(type);
    const schema = this.#annotate(this.#shape(type), type, fieldDefault);
    this.#open.delete(type);
    return schema;
  }

  #shape(type: avro.AvroType): Schema {
    const { json } = type;
    switch (type.kind) {
      case 'null':
        return ALWAYS_NULL;
      case 'boolean':
      case 'string':
        return { type: type.kind };
      case 'float':
        return { type: 'float32' };
      case 'double':
        return { type: 'float64' };
      case 'int': {
        const narrow = json['connect.type'];
        if (json.logicalType === 'date') return DATE_SCHEMA;
        if (json.logicalType === 'time-millis') return TIME_SCHEMA;
        return { type: narrow === 'int8' || narrow === 'int16' ? narrow : 'int32' };
      }
      case 'long':
        return json.logicalType === 'timestamp-millis' ? TIMESTAMP_SCHEMA : { type: 'int64' };
      case 'bytes':
        return this.#bytes(type);
      case 'fixed':
        return withTraits(this.#bytes(type), { parameters: { [avro.FIXED_SIZE]: String(type.size) } });
      case 'enum':
        return this.#enum(type);
      case 'array': {
        const entry = avro.mapEntry(type);
        return entry
          ? { type: 'map', keys: this.schema(entry.key), values: this.schema(entry.value) }
          : { type: 'array', items: this.schema(type.items) };
      }
      case 'map':
        return { type: 'map', keys: { type: 'string' }, values: this.schema(type.values) };
      case 'record':
        return this.#record(type);
      case 'union':
        return this.#union(type);
    }
  }

  #bytes(type: avro.AvroType): Schema {
    const scale = avro.decimalScale(type);
    if (scale === undefined) return { type: 'bytes' };
    if (!Number.isInteger(scale) || Math.abs(scale) > MAX_DECIMAL_DIGITS)
      return unusableSchema(this.root, `a decimal has the scale ${scale}`);
    const precision = integerOf(type.json, 'precision');
    return decimalSchema(scale, precision === avro.DEFAULT_PRECISION ? undefined : precision);
  }

  #enum({ name, symbols, json }: avro.AvroOf<'enum'>): Schema {
    const parameters = {
      ...this.#notes({
        [avro.ENUM_DOC + simpleName(name)]: json.doc,
        [avro.ENUM_DEFAULT + simpleName(name)]: json.default,
      }),
      [avro.ENUM]: name,
      ...Object.fromEntries(symbols.map((symbol) => [`${avro.ENUM}.${symbol}`, symbol])),
    };
    return { type: 'string', parameters };
  }

  #record({ fields, json }: avro.AvroOf<'record'>): Schema {
    const docs = Object.fromEntries(fields.map((field) => [avro.FIELD_DOC + field.name, field.json.doc]));
    return withTraits(
      {
        type: 'struct',
        fields: fields.map(({ name, type, json }) => ({ name, schema: this.schema(type, json.default) })),
      },
      { parameters: this.#notes({ [avro.RECORD_DOC]: json.doc, ...docs }) },
    );
  }

  #union(type: avro.AvroOf<'union'>): Schema {
    const present = type.branches.filter(({ kind }) => kind !== 'null');
    const optional = present.length < type.branches.length;
    const sole = avro.soleBranch(type, this.options);
    if (sole) return withTraits(this.schema(sole), { optional });
    const fields = present.map((branch) => ({
      name: avro.memberName(branch, this.options),
      schema: withTraits(this.schema(branch), { optional: true }),
    }));
    if (new Set(fields.map(({ name }) => name)).size < fields.length) {
      const setting = this.root.setting('enhanced.avro.schema.support');
      return unusableSchema(
        this.root,
        `two members of a union have the same short name. Set ${setting}=true`,
      );
    }
    return withTraits({ type: 'struct', name: avro.UNION, fields }, { optional });
  }

  #notes(notes: Record<string, Value | undefined>): Record<string, string> {
    return this.options.metaData ? textsIn(defined(notes)) : {};
  }

  #annotate(shape: Schema, type: avro.AvroType, fieldDefault: Value): Schema {
    // As in Confluent's converter, an optional field takes its default only from `connect.default`.
    if (type.kind === 'union' && avro.soleBranch(type, this.options)) return shape;
    const { json } = type;
    const { metaData } = this.options;
    const name = textOf(json, 'connect.name') ?? ('name' in type ? type.name : undefined);
    const connectDefault = getField(json, 'connect.default') ?? null;
    const schema = withTraits(shape, {
      name: shape.name ?? (name?.startsWith(`${avro.CONFLUENT}.ConnectDefault`) ? undefined : name),
      version: integerOf(json, 'connect.version'),
      doc: metaData ? textOf(json, 'connect.doc') : undefined,
      parameters: {
        ...(metaData && textsIn(json['connect.parameters'])),
        ...Object.fromEntries(Object.entries(textsIn(json)).filter(([key]) => key.startsWith('avro'))),
        ...(metaData && fieldDefault !== null && connectDefault === null && { [avro.FIELD_DEFAULT]: 'true' }),
        // Values are read at the type's own scale, whatever its parameters say.
        ...shape.parameters,
      },
    });
    return withTraits(schema, { defaultValue: this.#default(schema, fieldDefault ?? connectDefault) });
  }

  /** Many registered schemas have a default that does not fit its type. No record depends on it. */
  #default(schema: Schema, json: Value): Value {
    try {
      return json === null ? null : defaultFromAvro(schema, json, this.root);
    } catch (error) {
      if (error instanceof BadRecordError) return null;
      throw error;
    }
  }
}
