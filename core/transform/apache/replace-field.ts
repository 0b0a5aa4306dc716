import { custom, defineConfig, list, splitList } from '../../sdk/index.js';
import { type Path, pathOf, pathProblems, syntaxSetting } from '../fields/path.js';
import { type Choice, selectFields } from '../fields/select.js';
import { defineSided, reshaping, unlessNull } from '../fields/side.js';
import { required } from '../fields/structs.js';
import { APACHE, defaultsSetting, USE_DEFAULTS } from '../settings.js';

function parseRenames(text: string): readonly (readonly [string, string])[] {
  return splitList(text).map((item) => {
    const [from, to, ...more] = item.split(':');
    if (from === undefined || !to || more.length > 0) throw new Error(`"${item}" is not old:new.`);
    return [from, to];
  });
}

const config = defineConfig(
  {
    exclude: list({ was: ['blacklist'], help: 'Fields to drop, even if they are included.' }),
    include: list({ was: ['whitelist'], help: 'The only fields to keep, by their old names.' }),
    renames: custom({ type: 'LIST', parse: parseRenames }, { default: [], help: 'A list of old:new.' }),
    ...syntaxSetting,
    ...defaultsSetting,
  },
  {
    rules: [
      (settings) => pathProblems('exclude', settings.exclude, settings),
      (settings) => pathProblems('include', settings.include, settings),
      (settings) => pathProblems('renames', new Map(settings.renames).keys(), settings),
    ],
  },
);

export const replaceField = defineSided(`${APACHE}.ReplaceField`, config, (settings, side) => {
  const at = (field: string, choice: Choice): [Path, Choice] => [pathOf(field, settings), choice];
  const { typed, untyped } = selectFields(
    [
      ...settings.exclude.map((field) => at(field, 'exclude')),
      ...settings.include.map((field) => at(field, 'include')),
      ...settings.renames.map(([field, rename]) => at(field, { rename })),
    ],
    settings[USE_DEFAULTS],
  );
  return unlessNull(side, reshaping(side, { typed: (schema) => typed(required(schema)), untyped }));
});
