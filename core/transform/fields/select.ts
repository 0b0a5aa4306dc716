import { getField, setField, type Struct } from '../../sdk/index.js';
import { byFirstStep, type Path } from './path.js';
import { mappingDefault, orNull, type Reshaper } from './reshape.js';
import { asStruct, asStructSchema, defaultsFiller, distinct, nameClash } from './structs.js';

export type Choice = 'include' | 'exclude' | { readonly rename: string };

/** Keeps, drops and renames fields. Once one field of a struct is included, those that are not are dropped. */
export function selectFields(choices: readonly (readonly [Path, Choice])[], useDefaults: boolean): Reshaper {
  const keepsOthers = !choices.some(([, choice]) => choice === 'include');
  const fates = new Map<string, { name: string; inner: Reshaper | undefined } | undefined>();
  for (const [name, { here, below }] of byFirstStep(choices)) {
    const whole = here.includes('include');
    const wanted = keepsOthers || whole || below.some(([, choice]) => choice === 'include');
    const inner = whole ? below.filter(([, choice]) => choice !== 'include') : below;
    const fate = {
      name: here.findLast((choice) => typeof choice === 'object')?.rename ?? name,
      inner: inner.length > 0 ? selectFields(inner, useDefaults) : undefined,
    };
    fates.set(name, wanted && !here.includes('exclude') ? fate : undefined);
  }
  const isKept = (name: string): boolean => (fates.has(name) ? fates.get(name) !== undefined : keepsOthers);

  return {
    typed(schema) {
      const struct = asStructSchema(schema);
      const fill = defaultsFiller(struct, useDefaults);
      const kept = struct.fields
        .filter(({ name }) => isKept(name))
        .map((field) => {
          const fate = fates.get(field.name);
          const inner = fate?.inner?.typed(field.schema);
          const name = fate?.name ?? field.name;
          return {
            from: field.name,
            name,
            schema: inner?.schema ?? field.schema,
            apply: inner && orNull(inner.apply),
          };
        });
      const fields = distinct(kept).map(({ name, schema }) => ({ name, schema }));
      return mappingDefault({ ...struct, fields }, (value) => {
        const source = fill(value);
        const result: Struct = {};
        for (const { from, name, apply } of kept) {
          const field = getField(source, from) ?? null;
          setField(result, name, apply ? apply(field) : field);
        }
        return result;
      });
    },
    untyped(value) {
      const source = asStruct(value);
      const result: Struct = {};
      for (const from of Object.keys(source)) {
        if (!isKept(from)) continue;
        const fate = fates.get(from);
        const name = fate?.name ?? from;
        if (Object.hasOwn(result, name)) throw nameClash(name);
        const field = source[from] ?? null;
        setField(result, name, fate?.inner && field !== null ? fate.inner.untyped(field) : field);
      }
      return result;
    },
  };
}
