import {
  isStruct,
  logicalType,
  MAX_DECIMAL_DIGITS,
  messageOf,
  parseJson,
  PRIMITIVE_TYPES,
  type Schema,
  type SchemaTraits,
  stringifyJson,
  type Struct,
  type StructSchema,
  type Value,
} from '../../../core/sdk/index.js';
import { converterOf } from './convert.js';

/** An object lists keys such as "2024" first, and the order of fields matters. This prefix keeps them in place. */
const KEEPS_ORDER = '\u0000';

/** Reads the JSON in which SpoolDir's configs give a schema. */
export function parseStructSchema(text: string): StructSchema {
  let json: Value;
  try {
    json = parseJson(text.replace(/(?<=[{,]\s*")(?=\d+"\s*:\s*\{)/g, '\\u0000'));
  } catch (cause) {
    throw new Error(`is not JSON: ${messageOf(cause)}`, { cause });
  }
  const schema = schemaOf(json, 'The schema');
  if (schema.type !== 'struct')
    throw new Error('must have "type": "STRUCT", and its fields in "fieldSchemas".');
  return schema;
}

function schemaOf(json: Value | undefined, place: string): Schema {
  if (!isStruct(json) || typeof json.type !== 'string') {
    throw new Error(
      `${place} must be an object with a "type", such as {"type": "STRING", "isOptional": true}.`,
    );
  }
  const schema = { ...shapeOf(json.type.toLowerCase(), json, place), ...traitsOf(json) };
  const logical = logicalType(schema);
  if (
    logical?.kind === 'decimal' &&
    !(Number.isInteger(logical.scale) && Math.abs(logical.scale) < MAX_DECIMAL_DIGITS)
  ) {
    throw new Error(`${place} is a Decimal, and needs "parameters": {"scale": "2"} or another scale.`);
  }
  if (json.defaultValue === undefined || json.defaultValue === null) return schema;
  try {
    return { ...schema, defaultValue: converterOf(schema, { mark: 'point' })(json.defaultValue) };
  } catch (cause) {
    throw new Error(`${place} has a "defaultValue" that ${messageOf(cause)}`, { cause });
  }
}

function shapeOf(type: string, json: Struct, place: string): Schema {
  const primitive = PRIMITIVE_TYPES.find((name) => name === type);
  if (primitive) return { type: primitive };
  const inner = (key: string): Schema => schemaOf(json[key], `${place}'s "${key}"`);
  if (type === 'array') return { type, items: inner('valueSchema') };
  if (type === 'map') return { type, keys: inner('keySchema'), values: inner('valueSchema') };
  if (type !== 'struct') {
    const known = [...PRIMITIVE_TYPES, 'array', 'map', 'struct'].join(', ').toUpperCase();
    throw new Error(`${place} has the type ${type.toUpperCase()}, which is not one of ${known}.`);
  }
  const { fieldSchemas = {}, fields } = json;
  if (!isStruct(fieldSchemas) || fields !== undefined) {
    throw new Error(`${place} must give its fields as an object under "fieldSchemas", each under its name.`);
  }
  return {
    type,
    fields: Object.entries(fieldSchemas).map(([key, field]) => {
      const name = key.replace(KEEPS_ORDER, '');
      return { name, schema: schemaOf(field, `The field "${name}"`) };
    }),
  };
}

function traitsOf({ name, doc, version, isOptional, parameters }: Struct): SchemaTraits {
  const asText = ([key, value]: [string, Value]): [string, string] => [
    key,
    typeof value === 'string' ? value : stringifyJson(value),
  ];
  return {
    ...(isOptional === true && { optional: true }),
    ...(typeof name === 'string' && { name }),
    ...(typeof doc === 'string' && { doc }),
    ...(typeof version === 'number' && { version }),
    ...(isStruct(parameters) && { parameters: Object.fromEntries(Object.entries(parameters).map(asText)) }),
  };
}
