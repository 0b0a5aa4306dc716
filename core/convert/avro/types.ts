import { getField, isStruct, type Struct, type Value } from '../../data/index.js';
import { integerOf, listOf, textOf } from '../registry/json-members.js';
import { namespaceOf, simpleName } from '../registry/names.js';

/** The namespace of the names that Confluent's converter makes up. */
export const CONFLUENT = 'io.confluent.connect.avro';
export const UNION = `${CONFLUENT}.Union`;
export const ENUM = `${CONFLUENT}.Enum`;
export const FIXED_SIZE = 'connect.fixed.size';
export const RECORD_DOC = `${CONFLUENT}.record.doc`;
export const FIELD_DOC = `${CONFLUENT}.field.doc.`;
export const ENUM_DOC = `${CONFLUENT}.enum.doc.`;
export const ENUM_DEFAULT = `${CONFLUENT}.enum.default.`;
/** Marks a default that came from an Avro field, so that it is not written back as `connect.default` too. */
export const FIELD_DEFAULT = `${CONFLUENT}.field.default`;
/** The precision of a decimal whose Connect schema gives none. */
export const DEFAULT_PRECISION = 64;

const PRIMITIVES = ['null', 'boolean', 'int', 'long', 'float', 'double', 'bytes', 'string'] as const;

export interface AvroOptions {
  /** Enums stay enums, and a union's members have their full names. */
  readonly enhanced: boolean;
  readonly metaData: boolean;
  readonly scrubNames: boolean;
  readonly optionalMapKeys: boolean;
  readonly flattenSingletons: boolean;
}

export interface AvroField {
  readonly name: string;
  readonly type: AvroType;
  readonly json: Struct;
}

/** A parsed Avro schema. `json` has its attributes; names are full; a record may contain itself. */
export type AvroType = { readonly json: Struct } & (
  | { readonly kind: (typeof PRIMITIVES)[number] }
  | { readonly kind: 'array'; readonly items: AvroType }
  | { readonly kind: 'map'; readonly values: AvroType }
  | { readonly kind: 'union'; readonly branches: readonly AvroType[] }
  | { readonly kind: 'fixed'; readonly name: string; readonly size: number }
  | { readonly kind: 'enum'; readonly name: string; readonly symbols: readonly string[] }
  | { readonly kind: 'record'; readonly name: string; readonly fields: readonly AvroField[] }
);

export type AvroOf<K extends AvroType['kind']> = Extract<AvroType, { kind: K }>;

/** Throws a SyntaxError. `named` gains the types that it defines, and may hold some that it refers to. */
export function parseAvro(
  json: Value | undefined,
  named = new Map<string, AvroType>(),
  namespace = '',
): AvroType {
  const inner = (part: Value | undefined): AvroType => parseAvro(part, named, namespace);
  if (Array.isArray(json)) return { kind: 'union', branches: json.map(inner), json: {} };
  if (typeof json === 'string') return inner({ type: json });
  if (!isStruct(json)) return invalid('a type is missing');
  const { type } = json;
  if (typeof type !== 'string') return inner(type);
  const primitive = PRIMITIVES.find((kind) => kind === type);
  if (primitive) return { kind: primitive, json };
  if (type === 'array') return { kind: type, items: inner(json.items), json };
  if (type === 'map') return { kind: type, values: inner(json.values), json };
  if (['record', 'error', 'enum', 'fixed'].includes(type)) return parseNamed(json, named, namespace);
  return named.get(`${namespace}.${type}`) ?? named.get(type) ?? invalid(`the type "${type}" is not defined`);
}

function parseNamed(json: Struct, named: Map<string, AvroType>, enclosing: string): AvroType {
  const given = textOf(json, 'name') ?? invalid('a type has no name');
  const namespace = given.includes('.') ? namespaceOf(given) : (textOf(json, 'namespace') ?? enclosing);
  const name = namespace ? `${namespace}.${simpleName(given)}` : simpleName(given);
  const define = (type: AvroType): AvroType => (named.set(name, type), type);
  if (json.type === 'fixed')
    return define({
      kind: 'fixed',
      name,
      size: integerOf(json, 'size') ?? invalid(`${name} has no size`),
      json,
    });
  if (json.type === 'enum') {
    const symbols = (listOf(json, 'symbols') ?? invalid(`${name} has no symbols`)).map((symbol) =>
      typeof symbol === 'string' ? symbol : invalid(`${name} has a symbol that is not text`),
    );
    return define({ kind: 'enum', name, symbols, json });
  }
  const fields: AvroField[] = [];
  const record = define({ kind: 'record', name, fields, json });
  for (const field of listOf(json, 'fields') ?? invalid(`${name} has no fields`)) {
    if (!isStruct(field) || typeof field.name !== 'string')
      return invalid(`${name} has a field with no name`);
    fields.push({
      name: field.name,
      type: parseAvro(getField(field, 'type'), named, namespace),
      json: field,
    });
  }
  if (new Set(fields.map((field) => field.name)).size < fields.length) invalid(`${name} has a field twice`);
  return record;
}

function invalid(problem: string): never {
  throw new SyntaxError(problem);
}

export function decimalScale(type: AvroType): number | undefined {
  if (type.kind !== 'bytes' && type.kind !== 'fixed') return undefined;
  if (type.json.logicalType === 'decimal') return integerOf(type.json, 'scale') ?? 0;
  // Confluent's first releases gave only the Connect name.
  const isLegacy = type.json['connect.name'] === 'org.apache.kafka.connect.data.Decimal';
  return isLegacy ? Number(textOf(type.json['connect.parameters'], 'scale') ?? 0) : undefined;
}

/** A map whose keys are not plain strings travels as an array of such pairs. */
export function mapEntry(type: AvroType): { key: AvroType; value: AvroType } | undefined {
  if (type.kind !== 'array' || type.items.kind !== 'record') return undefined;
  const { name, json, fields } = type.items;
  const [key, value] = fields;
  const isMarked = name === `${CONFLUENT}.MapEntry` || json['connect.internal.type'] === 'MapEntry';
  return isMarked && fields.length === 2 && key?.name === 'key' && value?.name === 'value'
    ? { key: key.type, value: value.type }
    : undefined;
}

/** The one type of a union that Connect sees as that type, perhaps optional, rather than as a struct of members. */
export function soleBranch({ branches }: AvroOf<'union'>, options: AvroOptions): AvroType | undefined {
  const present = branches.filter(({ kind }) => kind !== 'null');
  return present.length === 1 && (branches.length === 2 || options.flattenSingletons)
    ? present[0]
    : undefined;
}

export function memberName(branch: AvroType, { enhanced }: Pick<AvroOptions, 'enhanced'>): string {
  if (!('name' in branch)) return branch.kind;
  return enhanced ? branch.name : simpleName(branch.name);
}
