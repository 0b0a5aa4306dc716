import {
  BadRecordError,
  defineConfig,
  generate,
  literalKey,
  type Schema,
  string,
  type Value,
} from '../../sdk/index.js';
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
  // Generated, since an object with a computed key is made by a call into the runtime.
  const literal = path.reduceRight((inner, name) => `{ ${literalKey(name)}: ${inner} }`, 'value');
  const wrap: (value: Value) => Value = generate({}, `return (value) => (${literal});`);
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
