import type { RawConfig } from '../../../core/sdk/index.js';
import { ROLES } from '../../runtime/config/converters.js';
import { MASK } from '../../runtime/config/notation.js';
import { saltIn, withSalt } from '../../runtime/config/salts.js';
import { newVariable } from '../variables.js';

/** A converter's keys that say where a registry is and how to log in to it. */
const REGISTRY_KEY = /^(key|value|header)\.converter\.(schema\.registry\.|basic\.auth\.|bearer\.auth\.)/;

const ENV_ALLOWLIST = 'config.providers.env.param.allowlist.pattern';

export interface Translated {
  readonly config: RawConfig;
  readonly notes: readonly string[];
}

function split(config: RawConfig, isPicked: (key: string) => boolean): [RawConfig, RawConfig] {
  const entries = Object.entries(config);
  return [
    Object.fromEntries(entries.filter(([key]) => isPicked(key))),
    Object.fromEntries(entries.filter(([key]) => !isPicked(key))),
  ];
}

export function needsWorkerConverters(config: RawConfig): boolean {
  return !config['key.converter']?.trim() || !config['value.converter']?.trim();
}

/** Writes in the converters that the old worker lent. Connect ignores a connector's settings for one that it does not name. */
export function withConverters(given: RawConfig, worker: RawConfig): Translated {
  const notes: string[] = [];
  let config = given;
  for (const key of ROLES.map((role) => `${role}.converter`)) {
    if (given[key]?.trim()) continue;
    const isOwn = (name: string): boolean => name === key || name.startsWith(`${key}.`);
    const [[ignored, rest], [lent]] = [split(config, isOwn), split(worker, isOwn)];
    for (const [name, text] of Object.entries(ignored))
      if (name !== key && text !== lent[name])
        notes.push(`${name}: left out, since Connect ignored it without ${key}.`);
    config = { ...rest, ...lent };
  }
  return { config, notes };
}

export interface RegistryAddress {
  readonly url: string;
  readonly login: string | undefined;
}

export function registriesOf(config: RawConfig): RegistryAddress[] {
  return ROLES.flatMap((role) => {
    const own = (key: string): string | undefined => config[`${role}.converter.${key}`]?.trim() || undefined;
    const [url] = own('schema.registry.url')?.split(',') ?? [];
    return url
      ? { url: url.trim(), login: own('basic.auth.user.info') ?? own('schema.registry.basic.auth.user.info') }
      : [];
  });
}

/** With no address, a converter uses the embedded registry. */
export function withoutRegistry(config: RawConfig): RawConfig {
  return split(config, (key) => REGISTRY_KEY.test(key))[1];
}

/**
 * Puts a reference to the environment in place of each secret. `masked` is the config with its values masked, and
 * `variables` gathers the values, for all connectors.
 */
export function withSecretsInEnvironment(
  name: string,
  config: RawConfig,
  masked: RawConfig,
  variables: Map<string, string>,
): RawConfig {
  const reference = (key: string, secret: string): string => {
    const variable = newVariable(name, key, variables);
    variables.set(variable, secret);
    return `\${env:${variable}}`;
  };
  const entries = Object.entries(config).map(([key, text]): [string, string] => {
    const [first = '', ...others] = (masked[key] ?? text).split(MASK);
    let [result, at] = [first, first.length];
    for (const [index, after] of others.entries()) {
      const end = index === others.length - 1 ? text.length - after.length : text.indexOf(after, at + 1);
      result += reference(key, text.slice(at, end)) + after;
      at = end + after.length;
    }
    // Connect fills in no reference in a key, so one that looks like a reference is the salt too.
    const salt = saltIn(key);
    return [salt === undefined ? key : withSalt(key, reference('salt', salt)), result];
  });
  return Object.fromEntries(entries);
}

/** The old worker's config providers, and one for the environment. Its limit on variables stands, with these added. */
export function providersFor(worker: RawConfig, variables: readonly string[] = []): RawConfig {
  const allowed = worker[ENV_ALLOWLIST]?.trim();
  const [own] = split(
    worker,
    (key) => key.startsWith('config.providers.') && !key.startsWith('config.providers.env.'),
  );
  const isKnown = (alias: string): boolean =>
    /\.(File|Directory|EnvVar)ConfigProvider$/.test(own[`config.providers.${alias}.class`]?.trim() ?? '');
  const aliases = (worker['config.providers'] ?? '')
    .split(',')
    .map((alias) => alias.trim())
    .filter(isKnown);
  return {
    'config.providers': [...aliases, 'env'].join(','),
    ...split(own, (key) => aliases.some((alias) => key.startsWith(`config.providers.${alias}.`)))[0],
    'config.providers.env.class': 'org.apache.kafka.common.config.provider.EnvVarConfigProvider',
    ...(allowed && { [ENV_ALLOWLIST]: [`(?:${allowed})`, ...variables].join('|') }),
  };
}
