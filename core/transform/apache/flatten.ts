import {
  BadRecordError,
  defineConfig,
  type Field,
  getField,
  isStruct,
  setField,
  string,
  type Struct,
  type StructSchema,
  type Value,
} from '../../sdk/index.js';
import type { Path } from '../fields/path.js';
import type { Reshaper } from '../fields/reshape.js';
import { defineSided, reshaping, unlessNull } from '../fields/side.js';
import { asStruct, asStructSchema, distinct, nameClash, required, valueAt } from '../fields/structs.js';
import { APACHE } from '../settings.js';

const config = defineConfig({
  delimiter: string({
    default: '.',
    mayBeEmpty: true,
    help: 'What joins the names of a field and its parents.',
  }),
});

function flattener(delimiter: string): Reshaper {
  const join = (prefix: string, name: string): string => (prefix === '' ? name : prefix + delimiter + name);

  /** A field is optional if any parent is, and with no default of its own takes its part of a parent's. */
  function leaves(parent: StructSchema, prefix: string, above: Path): (Field & { path: Path })[] {
    return parent.fields.flatMap((field) => {
      const name = join(prefix, field.name);
      const path = [...above, field.name];
      const inherited = isStruct(parent.defaultValue) ? getField(parent.defaultValue, field.name) : undefined;
      const schema = {
        ...field.schema,
        optional: parent.optional === true || field.schema.optional,
        defaultValue: field.schema.defaultValue ?? inherited ?? undefined,
      };
      if (schema.type === 'map') {
        throw new BadRecordError(
          `field "${name}" is a map, which has no fixed fields. Exclude it with ReplaceField.`,
        );
      }
      return schema.type === 'struct' ? leaves(schema, name, path) : [{ name, schema, path }];
    });
  }

  function copy(value: Value, prefix: string, result: Struct): Struct {
    for (const [key, field] of Object.entries(asStruct(value))) {
      const name = join(prefix, key);
      if (isStruct(field) || field instanceof Map) copy(field, name, result);
      else if (Object.hasOwn(result, name)) throw nameClash(name);
      else setField(result, name, field);
    }
    return result;
  }

  return {
    typed(schema) {
      const struct = asStructSchema(schema);
      const flat = distinct(leaves(struct, '', []));
      return {
        schema: required({ ...struct, fields: flat.map(({ name, schema }) => ({ name, schema })) }),
        apply(value) {
          const result: Struct = {};
          for (const { name, path } of flat) setField(result, name, valueAt(value, path));
          return result;
        },
      };
    },
    untyped: (value) => copy(value, '', {}),
  };
}

export const flatten = defineSided(`${APACHE}.Flatten`, config, ({ delimiter }, side) =>
  unlessNull(side, reshaping(side, flattener(delimiter))),
);
