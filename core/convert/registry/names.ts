import type { Place } from '../place.js';

const VALID = /^[A-Za-z_][A-Za-z0-9_]*$/;

/** As Confluent's `scrub.invalid.names`: URL-encoded, then `_` for each sign, and `x` before a bad first character. */
export function scrubbed(name: string, badStart: RegExp): string {
  const encoded = new URLSearchParams({ '': name }).toString().slice(1);
  return (badStart.test(encoded) ? `x${encoded}` : encoded).replace(/\W/g, '_');
}

/** Fails unless Avro and Protobuf can use the name. */
export function checkName(name: string, format: string, place: Place): string {
  if (VALID.test(name)) return name;
  return place.fail(
    `uses the name "${name.slice(0, 200)}", which ${format} does not allow. ` +
      `Rename it, or set ${place.setting('scrub.invalid.names')}=true.`,
  );
}

export function checkDistinct(names: readonly string[], place: Place): void {
  const seen = new Set<string>();
  for (const name of names) {
    if (seen.has(name)) place.fail(`has two fields that would both be named "${name}". Rename one.`);
    seen.add(name);
  }
}

export function simpleName(fullName: string): string {
  return fullName.slice(fullName.lastIndexOf('.') + 1);
}

/** Empty where there is none. */
export function namespaceOf(fullName: string): string {
  return fullName.slice(0, Math.max(0, fullName.lastIndexOf('.')));
}

/** The parameters under `prefix.`, without it: how a Connect schema lists an enum's symbols. */
export function parametersUnder(
  prefix: string,
  parameters: Readonly<Record<string, string>> = {},
): [string, string][] {
  return Object.entries(parameters)
    .filter(([key]) => key.startsWith(`${prefix}.`))
    .map(([key, text]) => [key.slice(prefix.length + 1), text]);
}
