import { CONVERTERS, DEFAULT_CONVERTER } from '../../../core/convert/index.ts';
import { settingsFrom } from '../../../core/sdk/index.ts';

export const definitionOf = (name) =>
  name === 'default' ? DEFAULT_CONVERTER : CONVERTERS.find(({ classes }) => classes[0].endsWith(`.${name}`));

export function converter(name, config = {}, role = 'value') {
  const definition = definitionOf(name);
  const made = definition.create(settingsFrom(definition.config, config), role, { log: { warnOnce() {} } });
  return {
    write: (schema, value) => made.serialize('topic', schema, value),
    read: (bytes) => made.deserialize('topic', bytes === null ? null : Buffer.from(bytes)),
  };
}

/** A struct's schema from `[name, schema]` pairs. */
export const struct = (...fields) => ({
  type: 'struct',
  fields: fields.map(([name, schema]) => ({ name, schema })),
});
