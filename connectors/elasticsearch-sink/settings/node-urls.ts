import { splitList } from '../../../core/sdk/index.js';

export interface Login {
  readonly username: string;
  readonly password: string;
}

export interface NodeUrl {
  /** Holds no login, so it is safe to show. */
  readonly address: string;
  readonly login: Login | undefined;
}

const HOST = /^(?:[\w.-]+|\[[\da-f:.]+\])$/;

/** As upstream: no scheme means http, and one https address makes them all https. */
export function parseNodeUrls(text: string): readonly NodeUrl[] {
  const items = splitList(text);
  if (items.length === 0) throw new Error('has no address. Write one like http://localhost:9200.');
  const secure = items.some((item) => /^https:/i.test(item));
  return items.map((item, at) => {
    const url = URL.parse(`${secure ? 'https' : 'http'}://${item.replace(/^https?:\/\//i, '')}`);
    if (!url || /^(?!https?:)\w+:\/\//i.test(item) || !HOST.test(url.hostname) || url.search || url.hash) {
      throw new Error(`address ${at + 1} is not an HTTP URL. Write it like http://localhost:9200.`);
    }
    const login = url.username
      ? { username: decode(url.username), password: decode(url.password) }
      : undefined;
    return { address: url.origin + url.pathname.replace(/\/$/, ''), login };
  });
}

/** Works on text that does not parse, too. */
export function passwordsIn(text: string): string[] {
  return splitList(text).flatMap((item) => {
    const password = /^[^:]*:(.+)@/.exec(item.replace(/^\w+:\/\//, ''))?.[1];
    return password === undefined ? [] : [password, decode(password)];
  });
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    // A bare % stands for itself.
    return text;
  }
}

/** Elastic Cloud's `label:base64(domain[:port]$cluster[:port]$kibana)`, as the address of the cluster. */
export function parseCloudId(text: string): NodeUrl {
  const encoded = text.slice(text.lastIndexOf(':') + 1);
  const [, domain, domainPort, cluster, clusterPort] =
    /^([\w.-]+)(?::(\d+))?\$([\w-]+)(?::(\d+))?(?:\$|$)/.exec(Buffer.from(encoded, 'base64').toString()) ??
    [];
  const url = URL.parse(`https://${cluster}.${domain}:${clusterPort ?? domainPort ?? 443}`);
  if (cluster === undefined || !url) {
    throw new Error(
      "is not a cloud id. Copy the whole of it from the deployment's page, or use connection.url.",
    );
  }
  return { address: url.origin, login: undefined };
}
