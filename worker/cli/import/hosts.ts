import type { RawConfig } from '../../../core/sdk/index.js';
import type { Pair } from '../arguments.js';

const ADDRESS_KEY = /(url|uri|urls|uris|hostname|host|hosts|servers|endpoint)$/i;
/** A host and perhaps a port, at the start of a value or an item, or after a URL's scheme and login. */
const ADDRESS =
  /(?<=^|,\s*|:\/\/(?:[^/\s]*@)?)(?![^/\s,]*@)(\[[\da-f:]+\]|\w[\w.-]*)(?::(\d+))?(?=$|[/,?;\s])/gi;

function mapped(
  host: string,
  port: string | undefined,
  rules: readonly Pair[],
): [string, string | undefined] | undefined {
  const rule = [`${host}:${port}`, host].flatMap((name) =>
    rules.filter(([from]) => from.toLowerCase() === name.toLowerCase()),
  )[0];
  const [, newHost, newPort = port] = /^(.*?)(?::(\d+))?$/.exec(rule?.[1] ?? '') ?? [];
  return newHost ? [newHost, newPort] : undefined;
}

export function mapAddresses(
  text: string,
  rules: readonly Pair[],
  onUnmapped?: (host: string) => void,
): string {
  return text.replace(ADDRESS, (whole: string, host: string, port: string | undefined) => {
    const result = mapped(host, port, rules);
    if (!result) onUnmapped?.(host);
    return result ? result.filter(Boolean).join(':') : whole;
  });
}

/** Rules are `host=host`, with a port on either side or both. Also lists the hosts that no rule changed. */
export function mapHosts(
  config: RawConfig,
  rules: readonly Pair[],
): { config: RawConfig; unmapped: string[] } {
  const unmapped = new Set<string>();
  const result = { ...config };
  for (const [key, text] of Object.entries(config)) {
    if (!ADDRESS_KEY.test(key) || text.trim().startsWith('${')) continue;
    if (!key.endsWith('hostname')) {
      result[key] = mapAddresses(text.trim(), rules, (host) => unmapped.add(host));
      continue;
    }
    const portKey = key.replace(/hostname$/, 'port');
    const [host, port] = mapped(text.trim(), config[portKey]?.trim(), rules) ?? [];
    if (host === undefined) unmapped.add(text.trim());
    else result[key] = host;
    if (port !== undefined) result[portKey] = port;
  }
  return { config: result, unmapped: [...unmapped] };
}
