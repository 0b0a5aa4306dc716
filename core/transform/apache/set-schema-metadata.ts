import { BadRecordError, defineConfig, integer, string } from '../../sdk/index.js';
import { orNull } from '../fields/reshape.js';
import { defineSided, reshaping } from '../fields/side.js';
import { defaultsFiller } from '../fields/structs.js';
import { APACHE, defaultsSetting, USE_DEFAULTS } from '../settings.js';

const config = defineConfig(
  {
    'schema.name': string({ optional: true, help: "The schema's new name." }),
    'schema.version': integer({
      optional: true,
      min: -(2 ** 31),
      max: 2 ** 31 - 1,
      help: 'Its new version.',
    }),
    ...defaultsSetting,
  },
  {
    rules: [
      function* (settings) {
        if ((settings['schema.name'] ?? settings['schema.version']) === undefined) {
          yield { key: 'schema.name', message: 'Give schema.name, schema.version or both.' };
        }
      },
    ],
  },
);

export const setSchemaMetadata = defineSided(`${APACHE}.SetSchemaMetadata`, config, (settings, side) =>
  reshaping(side, {
    typed: (schema) => ({
      schema: {
        ...schema,
        name: settings['schema.name'] ?? schema.name,
        version: settings['schema.version'] ?? schema.version,
      },
      apply:
        schema.type === 'struct' ? orNull(defaultsFiller(schema, settings[USE_DEFAULTS])) : (value) => value,
    }),
    untyped: orNull(() => {
      throw new BadRecordError(`the ${side.name} has no schema to name. Use a converter that gives it one.`);
    }),
  }),
);
