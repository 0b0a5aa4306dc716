import { logicalType, type Field, type Schema, type StructSchema } from '../../data/index.js';
import { schemaToJson } from '../json/schema-writer.js';
import type { Place } from '../place.js';
import type { Translation } from '../registry/format.js';
import { checkDistinct, checkName, namespaceOf, parametersUnder, simpleName } from '../registry/names.js';
import { ENUM, protoName, TAG, UNION, WIRE_TYPE, type ProtobufOptions } from './options.js';
import { SCALARS } from './scalars.js';
import { BUILT_IN_FILES, DECIMAL, LOGICAL_MESSAGES, WRAPPERS, WRAPPERS_FILE } from './well-known.js';

const SCALAR_NAMES = {
  int8: 'int32',
  int16: 'int32',
  int32: 'int32',
  int64: 'int64',
  float32: 'float',
  float64: 'double',
  boolean: 'bool',
  string: 'string',
  bytes: 'bytes',
};

/** Numbers that Protobuf keeps for itself. */
const RESERVED = { from: 19_000, to: 19_999 };

export function isUnion(schema: Schema): schema is StructSchema {
  return schema.type === 'struct' && schema.name?.startsWith(UNION) === true;
}

/** The .proto file that Confluent's converter makes of a Connect schema. */
export function protoFileOf(schema: Schema | null, options: ProtobufOptions, root: Place): Translation {
  if (schema === null || schema.type === 'array' || schema.type === 'map') {
    return root.fail(
      `${schema ? `is ${schema.type === 'map' ? 'a map' : 'an array'}` : 'has no schema'}, which Protobuf cannot write. ` +
        `Give it a struct's schema, or set ${root.rules.role}.converter to JsonSchemaConverter.`,
    );
  }
  if (schema.type !== 'struct') {
    const logical = LOGICAL_MESSAGES.get(schema.name ?? '');
    if (logical?.type === DECIMAL)
      return root.fail(
        'is a bare decimal, whose scale Protobuf would lose. Put it in a struct with the HoistField transform.',
      );
    const recordName = `google.protobuf.${WRAPPERS.get(SCALAR_NAMES[schema.type])}`;
    return { text: BUILT_IN_FILES.get(WRAPPERS_FILE) ?? '', recordName };
  }
  const translator = new Translator(options);
  const parts = namespaceOf(schema.name ?? '')
    .split('.')
    .filter((part) => part !== '');
  const namespace = parts.map((part) => checkName(protoName(part, options), 'Protobuf', root)).join('.');
  const name = translator.nameOf(schema, root);
  const body = translator.message(name, schema.fields, root);
  const imports = [...translator.imports].map((file) => `import "${file}";\n`).join('');
  return {
    text: `syntax = "proto3";\n${namespace && `package ${namespace};\n`}\n${imports && `${imports}\n`}${body.join('\n')}\n`,
    recordName: namespace ? `${namespace}.${name}` : name,
  };
}

/** The types that a message defines inside itself. */
interface Scope {
  readonly definitions: Map<string, string>;
  readonly fieldNames: ReadonlySet<string>;
  readonly lines: string[];
}

const indented = (lines: readonly string[]): string[] => lines.map((line) => line && `  ${line}`);

class Translator {
  readonly imports = new Set<string>();
  #madeUp = 0;

  constructor(private readonly options: ProtobufOptions) {}

  nameOf({ name }: Schema, place: Place): string {
    return this.#checked(name ? simpleName(name) : `ConnectDefault${++this.#madeUp}`, place);
  }

  message(name: string, fields: readonly Field[], place: Place): string[] {
    const members = fields.flatMap((field) => (isUnion(field.schema) ? field.schema.fields : [field]));
    const names = members.map((field) => this.#checked(field.name, place.field(field.name)));
    checkDistinct(names, place);
    const scope: Scope = { definitions: new Map(), fieldNames: new Set(names), lines: [] };
    const numbers = numbering(members);
    const line = (field: Field, within: Place, inOneof: boolean): string =>
      this.#field(field, numbers.get(field) ?? 0, scope, within.field(field.name), inOneof);
    const lines = fields.flatMap((field) => {
      const { name, schema } = field;
      if (!isUnion(schema)) return [line(field, place, false)];
      const choices = schema.fields.map((member) => line(member, place.field(name), true));
      return [`oneof ${this.nameOf(schema, place)} {`, ...indented(choices), '}'];
    });
    return [
      `message ${name} {`,
      ...indented([...lines, ...(scope.lines.length > 0 ? ['', ...scope.lines] : [])]),
      '}',
    ];
  }

  #field({ name, schema }: Field, number: number, scope: Scope, place: Place, inOneof: boolean): string {
    const item = schema.type === 'array' ? schema.items : schema;
    const isList = schema.type === 'array' || schema.type === 'map';
    const label = isList
      ? 'repeated '
      : schema.optional && this.options.markOptional && !inOneof
        ? 'optional '
        : '';
    if (item !== schema && (item.type === 'map' || isUnion(item))) nestedList(place);
    return `${label}${this.#type(item, scope, place)} ${this.#checked(name, place)} = ${number}${metaOf(item)};`;
  }

  #type(schema: Schema, scope: Scope, place: Place): string {
    if (schema.type === 'array') return nestedList(place);
    if (schema.type === 'struct')
      return this.#define(this.nameOf(schema, place), schema, scope, place, (name) =>
        this.message(name, schema.fields, place),
      );
    if (schema.type === 'map') {
      const stem = this.nameOf(schema, place).replace(/(?:^|_)(.)/g, (_, letter: string) =>
        letter.toUpperCase(),
      );
      const fields = [
        { name: 'key', schema: schema.keys },
        { name: 'value', schema: schema.values },
      ];
      return this.#define(stem, schema, scope, place, (name) => this.message(name, fields, place), 'Entry');
    }
    const logical = logicalType(schema) && LOGICAL_MESSAGES.get(schema.name ?? '');
    if (logical) return (this.imports.add(logical.file), logical.type);
    const { parameters = {} } = schema;
    if (parameters[ENUM] !== undefined) {
      const symbols = parametersUnder(ENUM, parameters).map(
        ([symbol, number]) => `${checkName(symbol, 'Protobuf', place)} = ${Number(number)};`,
      );
      return this.#define(this.nameOf(schema, place), schema, scope, place, (name) => [
        `enum ${name} {`,
        ...indented(symbols),
        '}',
      ]);
    }
    const remembered = parameters[WIRE_TYPE] ?? '';
    const scalar = SCALARS.get(remembered)?.type === schema.type ? remembered : SCALAR_NAMES[schema.type];
    if (!this.options.wrappers || !schema.optional) return scalar;
    this.imports.add(WRAPPERS_FILE);
    return `google.protobuf.${WRAPPERS.get(scalar.replace(/^fixed/, 'uint')) ?? WRAPPERS.get(SCALAR_NAMES[schema.type])}`;
  }

  /** Types of different packages may share a simple name, so a name is numbered until it is free. */
  #define(
    stem: string,
    schema: Schema,
    scope: Scope,
    place: Place,
    print: (name: string) => string[],
    suffix = '',
  ): string {
    const symbols = Object.fromEntries(parametersUnder(ENUM, schema.parameters));
    const definition = schemaToJson(
      { ...schema, optional: false, defaultValue: null, parameters: symbols },
      place,
    );
    const base = scope.fieldNames.has(stem + suffix) ? `${stem}Message` : stem;
    for (let count = 1; ; count++) {
      const name = `${base}${count > 1 ? count : ''}${suffix}`;
      const known = scope.definitions.get(name);
      if (known === definition) return name;
      if (known !== undefined) continue;
      scope.definitions.set(name, definition);
      scope.lines.push(...print(name));
      return name;
    }
  }

  #checked(name: string, place: Place): string {
    const used = protoName(name, this.options);
    // The parser of schemas passes over a field of this name.
    if (used === '__proto__')
      place.fail(`has a name that cannot be used. Set ${place.setting('scrub.invalid.names')}=true.`);
    return checkName(used, 'Protobuf', place);
  }
}

function nestedList(place: Place): never {
  return place.fail(
    'is an array of arrays, maps or unions, which Protobuf has no type for. Use AvroConverter.',
  );
}

/** A field that came from Protobuf keeps its number, and the others take the free ones in order. */
function numbering(fields: readonly Field[]): Map<Field, number> {
  const numbers = new Map<Field, number>();
  const taken = new Set<number>();
  for (const field of fields) {
    const number = Number(field.schema.parameters?.[TAG]);
    if (Number.isInteger(number) && number > 0 && !taken.has(number))
      numbers.set(field, (taken.add(number), number));
  }
  let next = 1;
  for (const field of fields.filter((each) => !numbers.has(each))) {
    while (taken.has(next) || (next >= RESERVED.from && next <= RESERVED.to)) next++;
    numbers.set(field, next++);
  }
  return numbers;
}

function metaOf(schema: Schema): string {
  const logical = logicalType(schema);
  const params = {
    ...(logical?.kind === 'decimal' && { precision: logical.precision, scale: logical.scale }),
    ...((schema.type === 'int8' || schema.type === 'int16') && { 'connect.type': schema.type }),
  };
  const pairs = Object.entries(params).flatMap(([key, value]) =>
    value === undefined ? [] : `{ key: "${key}", value: "${value}" }`,
  );
  return pairs.length === 0 ? '' : ` [(confluent.field_meta) = { params: [${pairs.join(', ')}] }]`;
}
