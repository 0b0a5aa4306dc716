import { getField, isStruct, parseJson, type Struct, type Value } from '../../../../../core/data/index.js';
import { dependenciesOf, type Source } from '../format.js';
import {
  type AvroSchema,
  type AvroType,
  type Field,
  labelOf,
  type Name,
  type NamedType,
  PRIMITIVES,
  type RecordType,
} from './types.js';

const NAME = /^[\p{L}_][\p{L}\p{Nd}_]*$/u;
const NAME_KEYS = ['type', 'name', 'namespace', 'doc', 'aliases'];
const FIELD_KEYS = ['name', 'type', 'doc', 'default', 'order', 'aliases'];

type Names = Map<string, NamedType>;

/**
 * Accepts what Confluent's registry accepts, which leaves defaults and logical types unchecked. avsc refuses
 * schemas that registries hold, such as one whose default is of a union's second branch.
 */
export function parseAvro(source: Source): AvroSchema {
  const names: Names = new Map();
  for (const text of new Set(dependenciesOf(source).map((each) => each.text))) {
    typeOf(parseJson(text), '', names, 'a referenced schema');
  }
  const imported = new Set(names.values());
  return { root: typeOf(parseJson(source.text), '', names, 'the schema'), imported };
}

function typeOf(json: Value | undefined, namespace: string, names: Names, where: string): AvroType {
  if (Array.isArray(json)) return unionOf(json, namespace, names, where);
  const node = typeof json === 'string' ? { type: json } : json;
  if (!isStruct(node) || typeof node.type !== 'string') throw new Error(`${where} has no type`);
  const { type } = node;
  const primitive = PRIMITIVES.find((each) => each === type);
  if (primitive) return { kind: primitive, properties: without(node, ['type']) };
  if (node === json) {
    if (type === 'array' || type === 'map') {
      const key = type === 'array' ? 'items' : 'values';
      const element = typeOf(node[key], namespace, names, `"${key}" of ${where}`);
      return { kind: type, element, properties: without(node, ['type', key]) };
    }
    if (type === 'record' || type === 'error') return recordOf(node, namespace, names, where);
    if (type === 'enum') return define(names, enumOf(node, namespace, where));
    if (type === 'fixed') return define(names, fixedOf(node, namespace, where));
  }
  const known = names.get(fullNameOf(type, namespace)) ?? names.get(type);
  if (!known)
    throw new Error(`${where} has the type "${type}", which is not defined before it or in a reference`);
  return known;
}

function unionOf(json: Value[], namespace: string, names: Names, where: string): AvroType {
  const branches = json.map((each) => typeOf(each, namespace, names, where));
  if (branches.some(({ kind }) => kind === 'union')) throw new Error(`${where} has a union within a union`);
  distinct(branches.map(labelOf), `the union of ${where}`);
  return { kind: 'union', branches };
}

function recordOf(node: Struct, enclosing: string, names: Names, where: string): RecordType {
  const name = nameOf(node, enclosing, ['fields'], where);
  const fields = new Map<string, Field>();
  const record = define(names, { ...name, kind: 'record', isError: node.type === 'error', fields });
  if (!Array.isArray(node.fields)) throw new Error(`record ${name.fullName} has no list of fields`);
  for (const each of node.fields) {
    const field = fieldOf(each, record, names);
    if (fields.has(field.name))
      throw new Error(`record ${name.fullName} has the field "${field.name}" twice`);
    fields.set(field.name, field);
  }
  return record;
}

function fieldOf(node: Value, record: Name, names: Names): Field {
  if (!isStruct(node)) throw new Error(`a field of ${record.fullName} is not an object`);
  const name = legalName(node.name, `a field of ${record.fullName}`);
  const where = `field "${name}" of ${record.fullName}`;
  const order = textOf(node.order)?.toLowerCase() ?? 'ascending';
  if (!['ascending', 'descending', 'ignore'].includes(order)) {
    throw new Error(`the order of ${where} is not ascending, descending or ignore`);
  }
  return {
    name,
    type: typeOf(node.type, record.namespace, names, where),
    doc: textOf(node.doc),
    default: getField(node, 'default'),
    order,
    aliases: textsOf(node.aliases ?? [], `the aliases of ${where}`),
    properties: without(node, FIELD_KEYS),
  };
}

function enumOf(node: Struct, enclosing: string, where: string): NamedType {
  const name = nameOf(node, enclosing, ['symbols', 'default'], where);
  const label = `enum ${name.fullName}`;
  const listed = textsOf(node.symbols, `the symbols of ${label}`);
  for (const symbol of listed) legalName(symbol, `a symbol of ${label}`);
  const symbols = distinct(listed, label);
  const fallback = textOf(node.default);
  if (fallback !== undefined && !symbols.has(fallback)) {
    throw new Error(`the default of ${label}, "${fallback}", is not one of its symbols`);
  }
  return { ...name, kind: 'enum', symbols, default: fallback };
}

function fixedOf(node: Struct, enclosing: string, where: string): NamedType {
  const name = nameOf(node, enclosing, ['size'], where);
  const { size } = node;
  if (typeof size !== 'number' || size < 0 || size !== (size | 0)) {
    throw new Error(`fixed ${name.fullName} needs a size in bytes`);
  }
  return { ...name, kind: 'fixed', size };
}

function nameOf(node: Struct, enclosing: string, ownKeys: string[], where: string): Name {
  const written = fullNameOf(textOf(node.name) ?? '', textOf(node.namespace) ?? enclosing);
  const dot = written.lastIndexOf('.');
  const name = legalName(written.slice(dot + 1), `the ${textOf(node.type)} in ${where}`);
  const namespace = written.slice(0, Math.max(dot, 0));
  const fullName = fullNameOf(name, namespace);
  if (PRIMITIVES.some((each) => each === fullName)) throw new Error(`a type cannot be named "${fullName}"`);
  const aliases = textsOf(node.aliases ?? [], `the aliases of ${fullName}`);
  return {
    name,
    namespace,
    fullName,
    aliases: aliases.map((alias) => fullNameOf(alias, namespace)),
    doc: textOf(node.doc),
    properties: without(node, [...NAME_KEYS, ...ownKeys]),
  };
}

function fullNameOf(name: string, namespace: string): string {
  if (name.lastIndexOf('.') === 0) return name.slice(1);
  return name.includes('.') || namespace === '' ? name : `${namespace}.${name}`;
}

function define<T extends NamedType>(names: Names, type: T): T {
  if (names.has(type.fullName)) throw new Error(`${type.fullName} is defined twice`);
  names.set(type.fullName, type);
  return type;
}

function legalName(name: Value | undefined, what: string): string {
  if (typeof name !== 'string' || name === '') throw new Error(`${what} has no name`);
  if (NAME.test(name)) return name;
  throw new Error(`${what} is named "${name}": use letters, digits and underscores, and no digit first`);
}

function distinct(names: readonly string[], where: string): Set<string> {
  const seen = new Set<string>();
  for (const name of names) {
    if (seen.has(name)) throw new Error(`${where} has "${name}" twice`);
    seen.add(name);
  }
  return seen;
}

const textOf = (value: Value | undefined): string | undefined =>
  typeof value === 'string' ? value : undefined;

function textsOf(value: Value | undefined, what: string): string[] {
  if (Array.isArray(value) && value.every((each) => typeof each === 'string')) return value;
  throw new Error(`${what} must be a list of strings`);
}

function without(node: Struct, keys: readonly string[]): Struct {
  return Object.fromEntries(Object.entries(node).filter(([key]) => !keys.includes(key)));
}
