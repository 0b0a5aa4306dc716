import { createHash } from 'node:crypto';
import {
  isVariableScaleDecimal,
  logicalType,
  perSchema,
  stringifyJson,
  type Schema,
} from '../../../core/sdk/index.js';
import { avroLimits } from './avro-limits.js';

/** Equal, and of one length, for schemas that give the same columns: docs, versions and struct names aside. */
export const fingerprint = perSchema((schema: Schema): string =>
  createHash('sha256')
    .update(JSON.stringify(structureOf(schema)))
    .digest('base64'),
);

function structureOf(schema: Schema): unknown {
  const traits = [
    schema.type,
    schema.optional === true,
    stringifyJson(schema.defaultValue ?? null),
    avroLimits(schema),
  ];
  switch (schema.type) {
    case 'struct':
      return [
        traits,
        isVariableScaleDecimal(schema),
        schema.fields.map((field) => [field.name, structureOf(field.schema)]),
      ];
    case 'array':
      return [traits, structureOf(schema.items)];
    case 'map':
      return [traits, structureOf(schema.keys), structureOf(schema.values)];
    default:
      return [traits, schema.name, logicalType(schema)];
  }
}
