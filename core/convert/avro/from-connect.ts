import {
  logicalType,
  type MapSchema,
  type Schema,
  type Struct,
  type StructSchema,
  type Value,
} from '../../data/index.js';
import { schemaToJson } from '../json/schema-writer.js';
import type { Place } from '../place.js';
import { defined, textOf } from '../registry/json-members.js';
import {
  checkDistinct,
  checkName,
  namespaceOf,
  parametersUnder,
  scrubbed,
  simpleName,
} from '../registry/names.js';
import { defaultToAvro, isNullFirst, isValidDefault } from './defaults.js';
import * as avro from './types.js';

const PRIMITIVES = {
  int8: 'int',
  int16: 'int',
  int32: 'int',
  int64: 'long',
  float32: 'float',
  float64: 'double',
};

const LOGICAL_TYPES = new Map([
  ['org.apache.kafka.connect.data.Decimal', 'decimal'],
  ['org.apache.kafka.connect.data.Date', 'date'],
  ['org.apache.kafka.connect.data.Time', 'time-millis'],
  ['org.apache.kafka.connect.data.Timestamp', 'timestamp-millis'],
]);

export function avroName(name: string, { scrubNames }: avro.AvroOptions): string {
  return scrubNames ? scrubbed(name, /^\d/) : name;
}

/**
 * The Avro schema, as JSON, that Confluent's converter makes of a Connect schema. Attributes are in the order
 * that Java prints them, so that a registry finds the schemas that Kafka Connect has registered.
 */
export function avroSchemaOf(schema: Schema, options: avro.AvroOptions, root: Place): Value {
  return new Translator(options).type(schema, root, '');
}

class Translator {
  /** What each name has been defined as. */
  readonly #defined = new Map<string, string>();
  readonly #madeUp = { ConnectDefault: new Map<string, string>(), MapEntry: new Map<string, string>() };

  constructor(private readonly options: avro.AvroOptions) {}

  /** `within` is the enclosing namespace. */
  type(schema: Schema, place: Place, within: string): Value {
    if (schema.type === 'struct' && schema.name === avro.UNION) return this.#union(schema, place, within);
    const type = this.#present(schema, place, within);
    if (!schema.optional) return type;
    return isNullFirst(schema) ? ['null', type] : [type, 'null'];
  }

  #union({ fields, optional }: StructSchema, place: Place, within: string): Value {
    const branches = fields.map(({ name, schema }) => this.#present(schema, place.field(name), within));
    const kinds = branches.map((type) => textOf(type, 'name') ?? textOf(type, 'type') ?? type);
    if (!this.options.enhanced && new Set(kinds).size < kinds.length)
      place.fail(
        `is a union with two members of one type. Set ${place.setting('enhanced.avro.schema.support')}=true.`,
      );
    return optional ? ['null', ...branches] : branches;
  }

  #present(schema: Schema, place: Place, within: string): Value {
    const shape = this.#shape(schema, place, within);
    if (typeof shape === 'string') return shape;
    const type = { ...shape, ...this.#attributes(schema, place) };
    return Object.keys(type).length === 1 ? (type.type ?? null) : type;
  }

  /** A string refers to a type that is already defined. */
  #shape(schema: Schema, place: Place, within: string): Struct | string {
    const { name, parameters = {} } = schema;
    switch (schema.type) {
      case 'boolean':
        return { type: 'boolean' };
      case 'string': {
        const enumName = this.options.enhanced ? parameters[avro.ENUM] : undefined;
        if (enumName === undefined) return { type: 'string' };
        const symbols = parametersUnder(avro.ENUM, parameters).map(([symbol]) => symbol);
        const about = (prefix: string): string | undefined => parameters[prefix + simpleName(enumName)];
        return this.#named('enum', enumName, symbols.join(), place, within, () =>
          defined({ doc: about(avro.ENUM_DOC), symbols, default: about(avro.ENUM_DEFAULT) }),
        );
      }
      case 'bytes': {
        const size = parameters[avro.FIXED_SIZE];
        const definition = `${size} ${parameters.scale}`;
        // All decimals share one name, which can stand for only one size and scale.
        if (
          size === undefined ||
          name === undefined ||
          (this.#defined.get(name) ?? definition) !== definition
        )
          return { type: 'bytes' };
        return this.#named('fixed', name, definition, place, within, () => ({ size: Number(size) }));
      }
      case 'array':
        return { type: 'array', items: this.type(schema.items, place.item, within) };
      case 'map':
        return this.#map(schema, place, within);
      case 'struct':
        return this.#record(schema, place, within);
      default:
        return { type: PRIMITIVES[schema.type] };
    }
  }

  #map({ name, keys, values }: MapSchema, place: Place, within: string): Struct {
    if (keys.type === 'string' && (!keys.optional || this.options.optionalMapKeys))
      return { type: 'map', values: this.type(values, place.item, within) };
    const definition = schemaToJson({ type: 'map', keys, values }, place);
    const entryName = name ?? this.#makeUp('MapEntry', definition);
    const items = this.#named('record', entryName, definition, place, within, (namespace) => ({
      fields: [
        this.#field('key', keys, place.key, namespace),
        this.#field('value', values, place.item, namespace),
      ],
      ...(entryName !== `${avro.CONFLUENT}.MapEntry` && { 'connect.internal.type': 'MapEntry' }),
    }));
    return { type: 'array', items };
  }

  #record(schema: StructSchema, place: Place, within: string): Struct | string {
    const { fields, parameters = {} } = schema;
    const name =
      schema.name ?? this.#makeUp('ConnectDefault', schemaToJson({ ...schema, optional: false }, place));
    checkDistinct(
      fields.map((field) => avroName(field.name, this.options)),
      place,
    );
    return this.#named(
      'record',
      name,
      schemaToJson({ type: 'struct', fields }, place),
      place,
      within,
      (namespace) =>
        defined({
          doc: parameters[avro.RECORD_DOC],
          fields: fields.map(({ name, schema }) =>
            this.#field(name, schema, place.field(name), namespace, parameters[avro.FIELD_DOC + name]),
          ),
        }),
    );
  }

  #field(name: string, schema: Schema, place: Place, within: string, doc?: string): Struct {
    const { defaultValue = null } = schema;
    return defined({
      name: checkName(avroName(name, this.options), 'Avro', place),
      type: this.type(schema, place, within),
      doc,
      default: isValidDefault(schema, defaultValue) ? this.#default(schema, place) : undefined,
    });
  }

  #default(schema: Schema, place: Place): Value {
    return defaultToAvro(schema, schema.defaultValue ?? null, place, (name) => avroName(name, this.options));
  }

  #makeUp(stem: 'ConnectDefault' | 'MapEntry', definition: string): string {
    const names = this.#madeUp[stem];
    const name = names.get(definition) ?? `${avro.CONFLUENT}.${stem}${names.size > 0 ? names.size + 1 : ''}`;
    names.set(definition, name);
    return name;
  }

  #named(
    type: string,
    given: string,
    definition: string,
    place: Place,
    within: string,
    body: (namespace: string) => Struct,
  ): Struct | string {
    const parts = given.split('.').map((part) => avroName(part, this.options));
    const full = parts.join('.');
    const [name, namespace] = [simpleName(full), namespaceOf(full)];
    for (const part of parts) checkName(part, 'Avro', place);
    const known = this.#defined.get(full);
    if (known === definition) return namespace === within ? name : full;
    if (known !== undefined)
      return place.fail(
        `has the schema name "${given}", which another part uses for something else. Rename one.`,
      );
    this.#defined.set(full, definition);
    return { type, name, ...(namespace !== within && { namespace }), ...body(namespace) };
  }

  #attributes(schema: Schema, place: Place): Struct {
    const { type, name, version, doc, defaultValue = null } = schema;
    const { [avro.FIELD_DEFAULT]: isFieldDefault, ...parameters } = schema.parameters ?? {};
    const logical = logicalType(schema);
    const decimal = logical?.kind === 'decimal' ? logical : undefined;
    if (decimal && !Number.isInteger(decimal.scale))
      place.fail('is a decimal whose schema has no "scale" parameter.');
    return defined({
      scale: decimal?.scale,
      precision: decimal && (decimal.precision ?? avro.DEFAULT_PRECISION),
      ...(this.options.metaData && {
        'connect.doc': doc,
        'connect.version': version,
        'connect.parameters': Object.keys(parameters).length > 0 ? parameters : undefined,
        'connect.default': defaultValue === null || isFieldDefault ? undefined : this.#default(schema, place),
        'connect.name': name,
        'connect.type': type === 'int8' || type === 'int16' ? type : undefined,
      }),
      logicalType: logical && LOGICAL_TYPES.get(name ?? ''),
      ...Object.fromEntries(Object.entries(parameters).filter(([key]) => key.startsWith('avro'))),
    });
  }
}
