import { unescape } from 'node:querystring';
import type { RawConfig, Starter } from '../../core/sdk/index.js';

/** Takes secrets out of configs, and leaves references to variables of the environment. */
export class Vault {
  readonly prefix: string;
  readonly #held = new Map<string, { readonly value: string; readonly holds: string }>();

  constructor(name: string) {
    this.prefix = `${name.toUpperCase()}_`;
  }

  /** Without a value, the variable is only asked for. */
  reference(suffix: string, holds: string, value = ''): string {
    const name = this.prefix + suffix;
    this.#held.set(name, { value, holds });
    return `\${env:${name}}`;
  }

  /** The config as a worker would see it, with the variables set. */
  filled(config: RawConfig): RawConfig {
    const fill = (text: string): string =>
      this.#held.get(/^\$\{env:(\w+)\}$/.exec(text)?.[1] ?? '')?.value ?? text;
    return Object.fromEntries(Object.entries(config).map(([key, text]) => [key, fill(text)]));
  }

  /** Those that these configs refer to. */
  variablesIn(configs: readonly RawConfig[]): Starter['variables'] {
    const values = new Set(configs.flatMap((config) => Object.values(config)));
    return [...this.#held]
      .filter(([name]) => values.has(`\${env:${name}}`))
      .map(([name, { holds }]) => ({ name, holds }));
  }
}

/** The `connection.` keys of a SQL connector for a database's URL, with every password moved out of it. */
export function connectionKeys(
  url: string,
  role: 'database' | 'destination',
  vault: Vault,
  password?: string,
): RawConfig {
  const [location = '', ...query] = url.split('?');
  const [, start = location, inUrl, end = ''] = /^([^/]*\/\/[^:/]*):(.*)(@[^@]*)$/s.exec(location) ?? [];
  const secrets = new Map<string, string>();
  if (password !== undefined) secrets.set('password', password);
  if (inUrl !== undefined) secrets.set('password', unescape(inUrl));

  const kept = query
    .join('?')
    .split('&')
    .filter((pair) => {
      const [name, value] = [...new URLSearchParams(pair)][0] ?? [];
      if (name === undefined || value === undefined) return false;
      if (!/password$/i.test(name)) return true;
      if (value !== '')
        secrets.set(/^password$/i.test(name) ? 'password' : name.replace(/PASSWORD$/, 'Password'), value);
      return false;
    });
  const references = [...secrets].map(([name, value]) => {
    const suffix = `${role}_${name.replace(/\W/g, '_')}`.toUpperCase();
    return [`connection.${name}`, vault.reference(suffix, `the ${role}'s ${name}`, value)] as const;
  });
  return {
    'connection.url': start + end + (kept.length > 0 ? `?${kept.join('&')}` : ''),
    ...Object.fromEntries(references),
  };
}
