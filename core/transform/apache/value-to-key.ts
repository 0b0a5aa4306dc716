import {
  defineConfig,
  defineTransform,
  perSchema,
  type Schema,
  setField,
  type Struct,
  type Value,
} from '../../sdk/index.js';
import { pathOf, pathProblems, syntaxSetting } from '../fields/path.js';
import { asStruct, distinct, fieldReader, valueAt } from '../fields/structs.js';
import { APACHE, defaultsSetting, names, USE_DEFAULTS } from '../settings.js';

const config = defineConfig(
  {
    fields: names('The fields of the value that make up the new key.'),
    ...syntaxSetting,
    ...defaultsSetting,
  },
  {
    rules: [
      function* (settings) {
        const problems = [...pathProblems('fields', settings.fields, settings)];
        if (problems.length > 0) return yield* problems;
        const lastSteps = new Set(settings.fields.map((field) => pathOf(field, settings).at(-1)));
        if (lastSteps.size < new Set(settings.fields).size) {
          yield { key: 'fields', message: 'would give the key two fields of one name. Rename one first.' };
        }
      },
    ],
  },
);

export const valueToKey = defineTransform({
  classes: [`${APACHE}.ValueToKey`],
  config,
  create(settings) {
    const wanted = settings.fields.map((field) => {
      const path = pathOf(field, settings);
      return { name: path.at(-1) ?? field, path };
    });
    const untyped = {
      keySchema: null,
      readers: wanted.map(({ name, path }) => ({ name, read: (value: Value) => valueAt(value, path) })),
    };
    const planOf = perSchema((valueSchema: Schema) => {
      const readers = wanted.map(({ name, path }) => ({
        name,
        ...fieldReader(valueSchema, path, settings[USE_DEFAULTS]),
      }));
      const fields = distinct(readers).map(({ name, schema, nullable }) => ({
        name,
        schema: nullable ? { ...schema, optional: true } : schema,
      }));
      return { keySchema: { type: 'struct', fields } satisfies Schema, readers };
    });
    return {
      apply(record) {
        const value = asStruct(record.value);
        const { keySchema, readers } = record.valueSchema ? planOf(record.valueSchema) : untyped;
        const key: Struct = {};
        for (const { name, read } of readers) setField(key, name, read(value));
        return { ...record, keySchema, key };
      },
    };
  },
});
