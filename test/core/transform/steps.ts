import { PREDICATES, TRANSFORMS } from '../../../core/transform/index.ts';
import { parseConfig, settingsFrom } from '../../../core/sdk/index.ts';

/** By the end of its class name, such as `Cast$Value`. */
export const definitionOf = (name) =>
  [...TRANSFORMS, ...PREDICATES].find(({ classes }) => classes[0].endsWith(`.${name}`));

export const problemsOf = (name, config) =>
  parseConfig(definitionOf(name).config, config).errors.map(({ key, message }) => `${key}: ${message}`);

function frozen(thing) {
  if (typeof thing === 'object' && thing !== null && !ArrayBuffer.isView(thing)) {
    Object.values(Object.freeze(thing)).forEach(frozen);
  }
  return thing;
}

/** A transform or predicate as a function of some of a record's fields. Its input is frozen, since it may not change it. */
export function step(name, config = {}, warnings = []) {
  const definition = definitionOf(name);
  const log = { warn: (line) => warnings.push(line), warnOnce: (_cause, line) => warnings.push(line) };
  const made = definition.create(settingsFrom(definition.config, config), { log });
  return (fields) => {
    const record = frozen({
      topic: 't',
      key: null,
      keySchema: null,
      value: null,
      valueSchema: null,
      ...fields,
    });
    return definition.type === 'predicate' ? made.test(record) : made.apply(record);
  };
}

/** A struct's schema from its fields' schemas, or just their types. */
export const struct = (fields, traits = {}) => ({
  type: 'struct',
  fields: Object.entries(fields).map(([name, type]) => ({
    name,
    schema: typeof type === 'string' ? { type } : type,
  })),
  ...traits,
});
