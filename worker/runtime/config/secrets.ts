import type { ConfigSpec, Problem, RawConfig } from '../../../core/sdk/index.js';

export const MASK = '********';

/** For keys that no spec declares, which a config may carry all the same. */
const SECRET_NAME = /password|passwd|secret|token|jaas|user\.info|license$|api\.?key/i;
const PASSWORD_IN_URL = /(?<=:\/\/[^/\s:@]*:)[^/\s]+(?=@)|(?<=password=)[^&;\s]+/gi;

function secretsIn(spec: ConfigSpec | undefined, key: string, text: string): readonly string[] {
  const [, setting] =
    Object.entries(spec?.settings ?? {}).find(
      ([name, { was, keys }]) => name === key || was.includes(key) || keys?.test(key),
    ) ?? [];
  const value = text.trim();
  const found = setting
    ? setting.secrets(value)
    : SECRET_NAME.test(key)
      ? [value]
      : (value.match(PASSWORD_IN_URL) ?? []);
  return found.filter((secret) => secret !== '');
}

function escaped(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

export function secretsOf(spec: ConfigSpec | undefined, config: RawConfig): string[] {
  return Object.entries(config).flatMap(([key, text]) => secretsIn(spec, key, text));
}

/** Returns a function that masks the secrets wherever they appear in a message. */
export function redactor(secrets: readonly string[]): (message: string) => string {
  if (secrets.length === 0) return (message) => message;
  // A short secret is masked only as a whole word, or it would garble every message and so give itself away.
  const patterns = secrets
    .toSorted((a, b) => b.length - a.length)
    .map((secret) => (secret.length < 8 ? `(?<![\\w.])${escaped(secret)}(?!\\.?\\w)` : escaped(secret)));
  const pattern = new RegExp(patterns.join('|'), 'g');
  return (message) => message.replace(pattern, MASK);
}

function maskValue(spec: ConfigSpec | undefined, key: string, text: string): string {
  return secretsIn(spec, key, text).reduce((masked, secret) => {
    if (secret === text.trim()) return MASK;
    // In a URL the password may also be the user's or the database's name, and those stay readable.
    const inPlace = masked.replace(
      new RegExp(`(?<=:)${escaped(secret)}(?=@)|(?<=password=)${escaped(secret)}`, 'gi'),
      MASK,
    );
    return inPlace.includes(MASK) ? inPlace : masked.replaceAll(secret, MASK);
  }, text);
}

export function maskSecrets(spec: ConfigSpec | undefined, config: RawConfig): RawConfig {
  return Object.fromEntries(Object.entries(config).map(([key, text]) => [key, maskValue(spec, key, text)]));
}

/** A config that was read and is sent back with its masks keeps its secrets. A mask that stands for nothing is a problem. */
export function restoreSecrets(
  spec: ConfigSpec | undefined,
  sent: RawConfig,
  stored: RawConfig,
): { config: RawConfig; problems: Problem[] } {
  const problems: Problem[] = [];
  const entries = Object.entries(sent).map(([key, text]): [string, string] => {
    if (!text.includes(MASK)) return [key, text];
    const original = stored[key];
    if (original !== undefined && maskValue(spec, key, original) === text) return [key, original];
    problems.push({ key, message: `holds the mask ${MASK} in place of a secret. Send the whole value.` });
    return [key, text];
  });
  return { config: Object.fromEntries(entries), problems };
}
