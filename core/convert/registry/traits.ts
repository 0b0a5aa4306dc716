import type { Schema, SchemaTraits } from '../../data/index.js';

/** The schema with those of the traits that say something. Parameters are added to its own. */
export function withTraits(schema: Schema, traits: SchemaTraits): Schema {
  const { optional, name, version, doc, defaultValue = null } = traits;
  const parameters = { ...schema.parameters, ...traits.parameters };
  return {
    ...schema,
    ...(optional === true && { optional }),
    ...(name !== undefined && { name }),
    ...(version !== undefined && { version }),
    ...(doc !== undefined && { doc }),
    ...(Object.keys(parameters).length > 0 && { parameters }),
    ...(defaultValue !== null && { defaultValue }),
  };
}
