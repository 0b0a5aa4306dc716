import { defineConfig, string } from '../../sdk/index.js';
import { pathOf, pathProblems, syntaxSetting } from '../fields/path.js';
import { defineSided, reshaping } from '../fields/side.js';
import { fieldReader, valueAt } from '../fields/structs.js';
import { APACHE, defaultsSetting, USE_DEFAULTS } from '../settings.js';

const config = defineConfig(
  {
    field: string({ help: 'The field that becomes the whole key or value.' }),
    ...syntaxSetting,
    ...defaultsSetting,
  },
  { rules: [(settings) => pathProblems('field', [settings.field], settings)] },
);

export const extractField = defineSided(`${APACHE}.ExtractField`, config, (settings, side) => {
  const path = pathOf(settings.field, settings);
  return reshaping(side, {
    typed(struct) {
      const { schema, read } = fieldReader(struct, path, settings[USE_DEFAULTS]);
      return { schema, apply: read };
    },
    untyped: (value) => valueAt(value, path),
  });
});
