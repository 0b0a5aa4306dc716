import {
  didYouMean,
  isStruct,
  logicalType,
  MAX_DECIMAL_DIGITS,
  messageOf,
  type ConverterRole,
  type Field,
  type PrimitiveType,
  type Schema,
  type SchemaTraits,
  type Struct,
  type Value,
} from '../../sdk/index.js';
import { buildDecoder } from './decoder.js';
import { Place } from '../place.js';

const PRIMITIVES = new Map<string, PrimitiveType>([
  ...(['int8', 'int16', 'int32', 'int64', 'boolean', 'string', 'bytes'] as const).map(
    (type) => [type, type] as const,
  ),
  ['float', 'float32'],
  ['double', 'float64'],
]);
const TYPE_NAMES = [...PRIMITIVES.keys(), 'array', 'map', 'struct'];

/** Reads a schema in Connect's JSON form. Throws a BadRecordError that says which part is malformed. */
export function schemaFromJson(json: Value, role: ConverterRole): Schema {
  return readSchema(json, new Place({ role, numericDecimals: false, replaceNull: false }));
}

function malformed(place: Place, problem: string): never {
  return place.fail(`has a malformed schema: ${problem}`);
}

function readSchema(json: Value | undefined, place: Place): Schema {
  if (!isStruct(json)) return malformed(place, 'it is missing, or is not an object.');
  const schema = { ...readShape(json, place), ...readTraits(json, place) };
  const logical = logicalType(schema);
  const hasScale = /^[+-]?\d+$/.test(schema.parameters?.scale ?? '');
  if (logical?.kind === 'decimal' && !(hasScale && Math.abs(logical.scale) <= MAX_DECIMAL_DIGITS)) {
    return malformed(
      place,
      `a decimal needs a "scale" parameter, a whole number up to ${MAX_DECIMAL_DIGITS}.`,
    );
  }
  const given = json.default ?? null;
  if (given === null) return schema;
  try {
    return { ...schema, defaultValue: buildDecoder(schema, place)(given) };
  } catch (error) {
    return malformed(place, `its "default" does not fit it. ${messageOf(error)}`);
  }
}

function readShape(json: Struct, place: Place): Schema {
  const { type } = json;
  if (typeof type !== 'string') return malformed(place, 'it needs a "type", as a string.');
  if (type === 'array') return { type, items: readSchema(json.items, place.item) };
  if (type === 'map') {
    return { type, keys: readSchema(json.keys, place.key), values: readSchema(json.values, place.item) };
  }
  if (type === 'struct') return { type, fields: readFields(json.fields, place) };
  const primitive = PRIMITIVES.get(type);
  if (primitive) return { type: primitive };
  const choices = `${TYPE_NAMES.join(', ')}.${didYouMean(type, TYPE_NAMES)}`;
  return malformed(place, `the type "${type.slice(0, 40)}" is not one of ${choices}`);
}

function readFields(json: Value | undefined, place: Place): Field[] {
  if (!Array.isArray(json)) return malformed(place, 'a struct needs an array of "fields".');
  const names = new Set<string>();
  return json.map((member) => {
    const name = isStruct(member) ? member.field : undefined;
    if (typeof name !== 'string') return malformed(place, 'each of its "fields" needs a name, in "field".');
    if (names.has(name)) return malformed(place, `it has two fields named "${name}".`);
    names.add(name);
    return { name, schema: readSchema(member, place.field(name)) };
  });
}

function readTraits(json: Struct, place: Place): SchemaTraits {
  const { optional = null, name = null, version = null, doc = null, parameters = null } = json;
  const wrong = (member: string, kind: string): never => malformed(place, `"${member}" must be ${kind}.`);
  if (optional !== null && typeof optional !== 'boolean') return wrong('optional', 'true or false');
  if (name !== null && typeof name !== 'string') return wrong('name', 'a string');
  if (doc !== null && typeof doc !== 'string') return wrong('doc', 'a string');
  if (version !== null && !(typeof version === 'number' && Number.isInteger(version))) {
    return wrong('version', 'a whole number');
  }
  if (parameters !== null && !isStruct(parameters)) return wrong('parameters', 'an object');
  const pairs = Object.entries(parameters ?? {}).map(
    ([key, text]) => [key, typeof text === 'string' ? text : wrong(`parameters.${key}`, 'a string')] as const,
  );
  return {
    ...(optional && { optional }),
    ...(name !== null && { name }),
    ...(version !== null && { version }),
    ...(doc !== null && { doc }),
    ...(pairs.length > 0 && { parameters: Object.fromEntries(pairs) }),
  };
}
