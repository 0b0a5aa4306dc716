import {
  type ConfigSpec,
  declaredKeys,
  type Findings,
  parseConfig,
  type Problem,
  type RawConfig,
  unknownKey,
} from '../../../core/sdk/index.js';

/** Checks one config against all the specs that share it. A key is unknown only if none of them knows it. */
export function parseTogether(specs: readonly ConfigSpec[], config: RawConfig): Findings {
  const results = specs.map((spec) => parseConfig(spec, config));
  const known = specs.flatMap(declaredKeys);
  // A leading underscore is how people write a comment in JSON, or switch a key off.
  const unknown = Object.keys(config).filter(
    (key) => !key.startsWith('_') && results.every((result) => result.unknown.includes(key)),
  );
  return merge([...results, { errors: [], warnings: unknown.map((key) => unknownKey(key, known)) }]);
}

export function merge(all: readonly Findings[]): Findings {
  return { errors: all.flatMap(({ errors }) => errors), warnings: all.flatMap(({ warnings }) => warnings) };
}

/** Findings about keys that were read without their prefix, under their whole names. */
export function under(prefix: string, { errors, warnings }: Findings): Findings {
  const prefixed = ({ key, message }: Problem): Problem => ({ key: prefix + key, message });
  return { errors: errors.map(prefixed), warnings: warnings.map(prefixed) };
}
