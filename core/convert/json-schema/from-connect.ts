import { logicalType, parseJson, type Schema, type Struct, type Value } from '../../data/index.js';
import { buildEncoder } from '../json/encoder.js';
import type { Place } from '../place.js';
import { defined } from '../registry/json-members.js';
import { parametersUnder } from '../registry/names.js';
import { Slab } from '../slab.js';
import { CONFLUENT, encoderDialect, ENUM, isObjectMap, isOneOf } from './dialect.js';

const NULL = { type: 'null' };

/** The JSON Schema that Confluent's converter makes of a Connect schema. `isOpen` lets objects have other members. */
export function jsonSchemaOf(top: Schema, isOpen: boolean, root: Place): Struct {
  const scratch = new Slab();

  function type(schema: Schema, place: Place, index?: number): Struct {
    const position = defined({ 'connect.index': index });
    if (schema.type === 'struct' && isOneOf(schema)) {
      const choices = schema.fields.map((field, at) => type({ ...field.schema, optional: false }, place, at));
      return { ...position, oneOf: schema.optional ? [NULL, ...choices] : choices };
    }
    const present = { ...shape(schema, place), ...annotations(schema, place) };
    return schema.optional ? { ...position, oneOf: [NULL, present] } : { ...present, ...position };
  }

  function shape(schema: Schema, place: Place): Struct {
    switch (schema.type) {
      case 'boolean':
        return { type: 'boolean' };
      case 'string':
        return schema.parameters?.[ENUM] === undefined
          ? { type: 'string' }
          : { enum: parametersUnder(ENUM, schema.parameters).map(([symbol]) => symbol) };
      case 'bytes':
        return { type: logicalType(schema) ? 'number' : 'string', 'connect.type': 'bytes' };
      case 'float32':
      case 'float64':
        return { type: 'number', 'connect.type': schema.type };
      case 'array':
        return { type: 'array', items: type(schema.items, place.item) };
      case 'map': {
        if (isObjectMap(schema))
          return {
            type: 'object',
            'connect.type': 'map',
            additionalProperties: type(schema.values, place.item),
          };
        const properties = {
          key: type(schema.keys, place.key, 0),
          value: type(schema.values, place.item, 1),
        };
        return { type: 'array', 'connect.type': 'map', items: { type: 'object', properties } };
      }
      case 'struct': {
        const fields = schema.fields.map(({ name, schema }, at): [string, Value] => [
          name,
          type(schema, place.field(name), at),
        ]);
        return {
          type: 'object',
          properties: Object.fromEntries(fields),
          ...(!isOpen && { additionalProperties: false }),
        };
      }
      default:
        return { type: 'integer', 'connect.type': schema.type };
    }
  }

  function annotations(schema: Schema, place: Place): Struct {
    const parameters = Object.entries(schema.parameters ?? {}).filter(([key]) => !key.startsWith(CONFLUENT));
    const { defaultValue = null } = schema;
    scratch.rewind();
    if (defaultValue !== null) buildEncoder(schema, place, encoderDialect)(scratch, defaultValue);
    return defined({
      title: schema.name,
      description: schema.doc,
      default: defaultValue === null ? undefined : parseJson(scratch.finish().toString()),
      'connect.version': schema.version,
      'connect.parameters': parameters.length > 0 ? Object.fromEntries(parameters) : undefined,
    });
  }

  return type(top, root);
}
