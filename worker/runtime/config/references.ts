import {
  type Findings,
  messageOf,
  type Problem,
  type RawConfig,
  splitList,
} from '../../../core/sdk/index.js';
import { quotesIn } from './properties.js';
import { kindNamed, type Provider, PROVIDERS } from './providers.js';
import { MASK, REFERENCE } from './secrets.js';

export interface Resolution {
  /** A reference that could not be filled in stays as it was written. */
  readonly resolved: RawConfig;
  /** What the providers gave, by the key that took it. */
  readonly given: ReadonlyMap<string, readonly string[]>;
  readonly unresolved: readonly Problem[];
  /** Of text that only looks like a reference, and of values that look like slips. */
  readonly warnings: Problem[];
}

export interface CheckOptions {
  /** The check is not made where the config will run, so a reference that cannot be filled in is only a warning. */
  readonly elsewhere?: boolean;
}

function turnOn(name: string): string {
  const cure = kindNamed(name)
    ? `Add ${name} to ${PROVIDERS} in the worker config.`
    : `List it in the worker's ${PROVIDERS} with the class of the env, file or directory provider.`;
  return `refers to the config provider "${name}", which is not turned on. ${cure}`;
}

/** Fills in `${provider:key}` and `${provider:path:key}`. What a provider gives is not searched for references. */
export function resolveReferences(
  config: RawConfig,
  providers: ReadonlyMap<string, Provider>,
  holdsSecret: (key: string) => boolean,
): Resolution {
  const given = new Map<string, string[]>();
  const unresolved: Problem[] = [];
  const warnings: Problem[] = [];
  const resolve = (key: string, text: string): string =>
    text.replace(REFERENCE, (reference, name: string, rest: string) => {
      const provider = providers.get(name);
      if (!provider) {
        const isMeant = kindNamed(name) !== undefined || reference === text.trim() || holdsSecret(key);
        const message = `has \${${name}:…}, which is taken literally: no config provider has that name.`;
        if (isMeant) unresolved.push({ key, message: turnOn(name) });
        else warnings.push({ key, message });
        return reference;
      }
      const colon = rest.indexOf(':');
      try {
        const value = provider(rest.slice(0, Math.max(colon, 0)), rest.slice(colon + 1));
        given.set(key, [...(given.get(key) ?? []), value]);
        const oddity = value.trim() === '' ? 'is empty.' : quotesIn(value);
        if (oddity) warnings.push({ key, message: `refers to a value that ${oddity}` });
        return value;
      } catch (error) {
        unresolved.push({ key, message: `has a reference that cannot be filled in. ${messageOf(error)}` });
        return reference;
      }
    });
  const entries = Object.entries(config).map(([key, text]): [string, string] => {
    const isTakenAsWritten = key === 'name' || key.startsWith('_') || key.startsWith(PROVIDERS);
    return [key, isTakenAsWritten ? text : resolve(key, text)];
  });
  return { resolved: Object.fromEntries(entries), given, unresolved, warnings };
}

/** What to mask of what the providers gave. Masking `true` or `1` would garble other messages, and hide nothing. */
export function providedSecrets({ given }: Resolution): string[] {
  return [...given.values()]
    .flat()
    .flatMap((value) => [value.trim(), ...splitList(value)])
    .filter((value) => !/^(true|false|-?\d{0,3}|.)$/i.test(value));
}

/** Brings what was found in a resolved config together with what became of its references. */
export function withReferences(
  found: Findings,
  resolution: Resolution,
  { elsewhere }: CheckOptions,
): Findings {
  const idle = new Set(
    found.warnings.filter(({ message }) => message.includes('has no effect')).map(({ key }) => key),
  );
  const unresolved = resolution.unresolved.filter(({ key }) => !idle.has(key));
  // The text of a reference says nothing of its value, though a key that is refused is refused whatever it holds.
  const stands = ({ key, message }: Problem): boolean =>
    message.startsWith('is not supported.') || !unresolved.some((each) => each.key === key);
  // A parser may quote any piece of a value, in any letter case.
  const unquoted = ({ key, message }: Problem): Problem => {
    const values = resolution.given.get(key)?.map((value) => value.toLowerCase()) ?? [];
    const hide = (quoted: string, piece: string): string =>
      values.some((value) => value.includes(piece.toLowerCase())) ? `"${MASK}"` : quoted;
    // A key that is missing may be named after an alias which a provider gave.
    const shownKey =
      key in resolution.resolved
        ? key
        : providedSecrets(resolution).reduce(
            (rest, alias) => rest.replaceAll(`.${alias}.`, `.${MASK}.`),
            key,
          );
    return { key: shownKey, message: message.replace(/"([^"]+)"/g, hide) };
  };
  return {
    errors: [...(elsewhere ? [] : unresolved), ...found.errors.filter(stands).map(unquoted)],
    warnings: [...(elsewhere ? unresolved : []), ...resolution.warnings, ...found.warnings.map(unquoted)],
  };
}
