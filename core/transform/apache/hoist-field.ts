import { BadRecordError, defineConfig, type Schema, string, type Value } from '../../sdk/index.js';
import { pathOf, pathProblems, syntaxSetting } from '../fields/path.js';
import { defineSided, reshaping } from '../fields/side.js';
import { APACHE } from '../settings.js';

const config = defineConfig(
  {
    field: string({ help: 'The one field of the new struct, which holds the old key or value.' }),
    ...syntaxSetting,
  },
  { rules: [(settings) => pathProblems('field', [settings.field], settings)] },
);

export const hoistField = defineSided(`${APACHE}.HoistField`, config, (settings, side) => {
  const path = pathOf(settings.field, settings);
  // A computed key makes an own field even of `__proto__`.
  const wrap = (value: Value): Value => path.reduceRight<Value>((inner, name) => ({ [name]: inner }), value);
  return reshaping(side, {
    typed: (inner) => ({
      schema: path.reduceRight<Schema>(
        (schema, name) => ({ type: 'struct', fields: [{ name, schema }] }),
        inner,
      ),
      apply(value) {
        if (value === null && !inner.optional) {
          throw new BadRecordError(`the ${side.name} is null, but its schema requires one.`);
        }
        return wrap(value);
      },
    }),
    untyped: wrap,
  });
});
