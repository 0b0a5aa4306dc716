import {
  type Findings,
  messageOf,
  type Problem,
  type RawConfig,
  splitList,
} from '../../../core/sdk/index.js';
import { MASK, REFERENCE } from './notation.js';
import { quotesIn } from './properties.js';
import { kindNamed, type Provider, PROVIDERS } from './providers.js';
import { saltIn, withSalt } from './salts.js';

/** Each may read a file on the main thread. */
const MAX_REFERENCES = 200;
const MAX_GIVEN_CHARS = 2 ** 20;

export interface Resolution {
  readonly written: RawConfig;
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
  let [count, chars] = [0, 0];
  const resolve = (key: string, text: string): string =>
    text.replace(REFERENCE, (reference, name: string, rest: string) => {
      if (++count > MAX_REFERENCES || chars > MAX_GIVEN_CHARS) {
        const message = `takes the config past its limit of ${MAX_REFERENCES} references, or of ${MAX_GIVEN_CHARS} characters from them.`;
        if (unresolved.at(-1)?.key !== key) unresolved.push({ key, message });
        return reference;
      }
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
        chars += value.length;
        given.set(key, [...(given.get(key) ?? []), value]);
        const oddity = value.trim() === '' ? 'is empty.' : quotesIn(value);
        if (oddity) warnings.push({ key, message: `refers to a value that ${oddity}` });
        return value;
      } catch (error) {
        unresolved.push({ key, message: `has a reference that cannot be filled in. ${messageOf(error)}` });
        return reference;
      }
    });
  const taken = new Set(Object.keys(config));
  // A key that lost its salt, or became another, would leave its columns unhashed.
  const resolveSalt = (key: string): string => {
    const written = saltIn(key);
    const salt = written && resolve(key, written);
    if (salt === undefined || salt === written) return key;
    const filled = withSalt(key, salt);
    if (/^.+$/.test(salt) && !taken.has(filled)) {
      taken.add(filled);
      return filled;
    }
    unresolved.push({
      key,
      message: "refers to a salt that is empty, spans lines, or is another key's too.",
    });
    return key;
  };
  const entries = Object.entries(config).map(([key, text]): [string, string] => {
    const isTakenAsWritten = key === 'name' || key.startsWith('_') || key.startsWith(PROVIDERS);
    return isTakenAsWritten ? [key, text] : [resolveSalt(key), resolve(key, text)];
  });
  return { written: config, resolved: Object.fromEntries(entries), given, unresolved, warnings };
}

/** What to mask of what the providers gave. Masking `true` or `1` would garble other messages, and hide nothing. */
export function providedSecrets({ given }: Resolution): string[] {
  return [...given.values()]
    .flat()
    .flatMap((value) => [value.trim(), ...splitList(value)])
    .filter((value) => !/^(true|false|-?\d{0,3}|.)$/i.test(value));
}

/** A parser may quote any piece of a value, in any letter case, or name a missing key after one. */
function hiderOfGiven({ written, resolved, given }: Resolution): (problem: Problem) => Problem {
  const filled = [...given.keys()].flatMap((key) => resolved[key] ?? []);
  const [known, secret] = [Object.values(written), filled].map((texts) => texts.join('\n').toLowerCase());
  // What the user wrote stays readable, or its masking would tell that a guess is part of a secret.
  const isGiven = (piece: string): boolean =>
    !!secret?.includes(piece.toLowerCase()) && !known?.includes(piece.toLowerCase());
  const aliases = filled.flatMap((text) => splitList(text)).sort((a, b) => b.length - a.length);
  return ({ key, message }) => {
    const hide = (rest: string, alias: string): string =>
      rest.includes(`.${alias}.`) && isGiven(alias) ? rest.replaceAll(`.${alias}.`, `.${MASK}.`) : rest;
    return {
      key: key in resolved ? key : aliases.reduce(hide, key),
      message: message.replace(/"([^"]+)"/g, (quoted, piece: string) =>
        isGiven(piece) ? `"${MASK}"` : quoted,
      ),
    };
  };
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
  const unquoted = hiderOfGiven(resolution);
  return {
    errors: [...(elsewhere ? [] : unresolved), ...found.errors.filter(stands).map(unquoted)],
    warnings: [...(elsewhere ? unresolved : []), ...resolution.warnings, ...found.warnings.map(unquoted)],
  };
}
