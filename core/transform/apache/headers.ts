import {
  choice,
  defineConfig,
  defineTransform,
  parseValueText,
  perSchema,
  type Schema,
  string,
  type Value,
} from '../../sdk/index.js';
import { pathOf, pathProblems, syntaxSetting } from '../fields/path.js';
import { selectFields } from '../fields/select.js';
import { defineSided, reshaping } from '../fields/side.js';
import { asStruct, fieldReader, required, valueAt } from '../fields/structs.js';
import { APACHE, defaultsSetting, names, USE_DEFAULTS } from '../settings.js';

export const insertHeader = defineTransform({
  classes: [`${APACHE}.InsertHeader`],
  config: defineConfig({
    header: string({ help: 'The name of the header to add.' }),
    'value.literal': string({
      mayBeEmpty: true,
      help: 'Its value. Numbers, booleans, dates and lists get a type.',
    }),
  }),
  create(settings) {
    const added = [{ key: settings.header, ...parseValueText(settings['value.literal']) }];
    return {
      apply: (record) => ({
        ...record,
        headers: record.headers?.length ? [...record.headers, ...added] : added,
      }),
    };
  },
});

export const dropHeaders = defineTransform({
  classes: [`${APACHE}.DropHeaders`],
  config: defineConfig({ headers: names('The headers to remove.') }),
  create({ headers }) {
    const dropped = new Set(headers);
    return {
      apply: (record) => ({ ...record, headers: record.headers?.filter(({ key }) => !dropped.has(key)) }),
    };
  },
});

const headerFromConfig = defineConfig(
  {
    fields: names('The fields that become headers.'),
    headers: names('A header name for each of the fields, in the same order.'),
    operation: choice(['move', 'copy'], { help: 'With move, the fields are removed; with copy, they stay.' }),
    ...syntaxSetting,
    ...defaultsSetting,
  },
  {
    rules: [
      (settings) => pathProblems('fields', settings.fields, settings),
      function* ({ fields, headers }) {
        if (fields.length !== headers.length) {
          yield { key: 'headers', message: `needs ${fields.length} names, one for each of fields.` };
        }
      },
    ],
  },
);

export const headerFrom = defineSided(`${APACHE}.HeaderFrom`, headerFromConfig, (settings, side) => {
  const useDefaults = settings[USE_DEFAULTS];
  const wanted = settings.fields.map((field, at) => ({
    key: settings.headers[at] ?? field,
    path: pathOf(field, settings),
  }));
  const untyped = wanted.map(({ key, path }) => ({
    key,
    schema: null,
    read: (value: Value) => valueAt(value, path),
  }));
  const readersOf = perSchema((struct: Schema) =>
    wanted.map(({ key, path }) => {
      const { schema, nullable, read } = fieldReader(struct, path, useDefaults);
      return { key, schema: nullable ? { ...schema, optional: true } : schema, read };
    }),
  );
  const rest = selectFields(
    wanted.map(({ path }) => [path, 'exclude']),
    useDefaults,
  );
  const remove = reshaping(side, { ...rest, typed: (schema) => rest.typed(required(schema)) });
  return {
    apply(record) {
      const struct = side.schema(record);
      const value = asStruct(side.value(record));
      const headers = [...(record.headers ?? [])];
      for (const { key, schema, read } of struct ? readersOf(struct) : untyped) {
        headers.push({ key, schema, value: read(value) });
      }
      return settings.operation === 'move' ? remove.apply({ ...record, headers }) : { ...record, headers };
    },
  };
});
