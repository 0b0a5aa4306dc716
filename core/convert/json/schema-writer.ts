import type { Schema, Value } from '../../data/index.js';
import { Slab } from '../slab.js';
import { buildEncoder } from './encoder.js';
import type { Place } from '../place.js';
import { quote } from './strings.js';

const scratch = new Slab();

/** The members are in Kafka's order, so that equal keys are equal bytes. */
export function schemaToJson(schema: Schema, place: Place, fieldName?: string): string {
  const { optional = false, name, version, doc, parameters = {}, defaultValue = null } = schema;
  const pairs = Object.entries(parameters).map(([key, text]) => `${quote(key, place)}:${quote(text, place)}`);
  const members = [shapeToJson(schema, place), `"optional":${optional}`];
  if (name !== undefined) members.push(`"name":${quote(name, place)}`);
  if (version !== undefined) members.push(`"version":${version}`);
  if (doc !== undefined) members.push(`"doc":${quote(doc, place)}`);
  if (pairs.length > 0) members.push(`"parameters":{${pairs.join(',')}}`);
  if (defaultValue !== null) members.push(`"default":${defaultToJson(schema, defaultValue, place)}`);
  if (fieldName !== undefined) members.push(`"field":${quote(fieldName, place)}`);
  return `{${members.join(',')}}`;
}

function defaultToJson(schema: Schema, value: Value, place: Place): string {
  scratch.begin();
  buildEncoder(schema, place)(scratch, value);
  return scratch.finish().toString();
}

function shapeToJson(schema: Schema, place: Place): string {
  switch (schema.type) {
    case 'float32':
      return '"type":"float"';
    case 'float64':
      return '"type":"double"';
    case 'array':
      return `"type":"array","items":${schemaToJson(schema.items, place.item)}`;
    case 'map':
      return `"type":"map","keys":${schemaToJson(schema.keys, place.key)},"values":${schemaToJson(schema.values, place.item)}`;
    case 'struct': {
      const fields = schema.fields.map(({ name, schema }) => schemaToJson(schema, place.field(name), name));
      return `"type":"struct","fields":[${fields.join(',')}]`;
    }
    default:
      return `"type":"${schema.type}"`;
  }
}
